//! Counts, percentages and bars.

use std::fmt::{self, Display, Formatter};
use std::io::{self, Write};

use instrlower_coverage::{Summary, Tally};

use crate::report::table::percent;

/// A summary's parts, in the order in which pages show them.
pub fn measures(summary: &Summary) -> [(&'static str, Tally); 4] {
    [
        ("Lines", summary.lines),
        ("Functions", summary.functions),
        ("Regions", summary.regions),
        ("Branches", summary.branches),
    ]
}

pub fn missed(tally: Tally) -> u64 {
    tally.total.saturating_sub(tally.covered)
}

/// The large figures at the top of a page.
pub fn write_totals(out: &mut impl Write, summary: &Summary) -> io::Result<()> {
    write!(out, "<dl class=totals>")?;
    for (name, tally) in measures(summary) {
        write!(out, "<div><dt>{name}</dt><dd>{}", Share(tally))?;
        let (covered, total) = (Exact(tally.covered), Exact(tally.total));
        match tally.total {
            0 => write!(out, "<small>none</small>")?,
            _ => write!(out, "<small>{covered} of {total}</small>")?,
        }
        write!(out, "</dd></div>")?;
    }
    writeln!(out, "</dl>")
}

/// A percentage, as the terminal's table has it, and its bar.
pub struct Share(pub Tally);

impl Display for Share {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let share = percent(self.0);
        match (self.0.total, missed(self.0)) {
            (0, _) => write!(out, "<b class=none>–</b>"),
            (_, 0) => write!(out, "<b>{share}</b><span class=\"bar full\"></span>"),
            _ => write!(
                out,
                "<b>{share}</b><span class=bar style=--share:{share}></span>"
            ),
        }
    }
}

/// A number with commas between its thousands.
pub struct Exact(pub u64);

impl Display for Exact {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        match self.0 {
            ..1000 => write!(out, "{}", self.0),
            _ => write!(out, "{},{:03}", Exact(self.0 / 1000), self.0 % 1000),
        }
    }
}

/// A number in at most seven characters. One that is cut short has its exact value as a tooltip.
pub struct Count(pub u64);

impl Display for Count {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let exact = Exact(self.0);
        if self.0 < 1_000_000 {
            return exact.fmt(out);
        }
        let thousands = self.0.ilog10() / 3;
        let tenths = self.0 / (1000_u64.pow(thousands) / 10);
        let unit = ['M', 'G', 'T', 'P', 'E'][thousands as usize - 2];
        let (whole, tenth) = (tenths / 10, tenths % 10);
        write!(out, "<abbr title=\"{exact}\">{whole}.{tenth}{unit}</abbr>")
    }
}
