//! The report for a terminal.

use std::io::{self, Write};

use anstyle::{AnsiColor, Style};
use instrlower_coverage::{Coverage, Line, Summary, Tally};
use unicode_width::UnicodeWidthStr;

use super::files::Files;
use crate::message::printable;

const HEADINGS: [&str; 4] = ["Lines", "Functions", "Regions", "Branches"];
const MISSED: &str = "Missed lines";
/// That of `100.00%`.
const PERCENT_WIDTH: usize = 7;

struct Row {
    name: String,
    tallies: [Tally; 4],
    missed: Vec<String>,
}

impl Row {
    fn new(name: &str, summary: Summary, lines: &[Line]) -> Self {
        let tallies = [
            summary.lines,
            summary.functions,
            summary.regions,
            summary.branches,
        ];
        Self {
            name: printable(name),
            tallies,
            missed: missed_ranges(lines),
        }
    }
}

pub fn print(coverage: &Coverage, files: &Files, to_stderr: bool) -> io::Result<()> {
    let row = |file: &instrlower_coverage::File| {
        Row::new(
            &files.name(&file.path).to_string_lossy(),
            file.summary,
            &file.lines,
        )
    };
    let mut rows = Vec::from_iter(coverage.files.iter().map(row));
    rows.push(Row::new("TOTAL", coverage.summary(), &[]));
    let size = match to_stderr {
        true => terminal_size::terminal_size_of(io::stderr()),
        false => terminal_size::terminal_size_of(io::stdout()),
    };
    let mut text = Vec::new();
    write(&rows, size.map(|(width, _)| width.0.into()), &mut text)?;
    match to_stderr {
        true => anstream::stderr().write_all(&text),
        false => anstream::stdout().write_all(&text),
    }
}

/// The last row is the total. In a terminal, the missed lines are cut to its width.
fn write(rows: &[Row], terminal_width: Option<usize>, out: &mut impl Write) -> io::Result<()> {
    let (bold, dim) = (Style::new().bold(), Style::new().dimmed());
    let name_width = rows.iter().map(|row| row.name.width()).max().unwrap_or(0);
    let total = &rows[rows.len() - 1];
    let widths = total.tallies.map(|tally| fraction(tally).len());
    let used = name_width
        + widths
            .iter()
            .map(|width| width + PERCENT_WIDTH + 3)
            .sum::<usize>()
        + 2;
    let room = terminal_width.map_or(usize::MAX, |width| {
        width.saturating_sub(used).max(MISSED.len())
    });

    write!(out, "{bold}{:name_width$}", "File")?;
    for (heading, width) in HEADINGS.into_iter().zip(widths) {
        write!(out, "  {heading:>0$}", width + 1 + PERCENT_WIDTH)?;
    }
    writeln!(out, "  {MISSED}{bold:#}")?;
    for row in rows {
        let style = if std::ptr::eq(row, total) {
            bold
        } else {
            Style::new()
        };
        write!(
            out,
            "{style}{}{style:#}{:2$}",
            row.name,
            "",
            name_width - row.name.width()
        )?;
        for (tally, width) in row.tallies.into_iter().zip(widths) {
            let colour = style.fg_color(colour(tally).map(Into::into));
            write!(out, "  {dim}{:>width$}{dim:#} ", fraction(tally))?;
            write!(out, "{colour}{:>PERCENT_WIDTH$}{colour:#}", percent(tally))?;
        }
        if !row.missed.is_empty() {
            write!(out, "  {}", cut(&row.missed.join(", "), room))?;
        }
        writeln!(out)?;
    }
    Ok(())
}

fn fraction(tally: Tally) -> String {
    format!("{}/{}", tally.covered, tally.total)
}

/// Never rounded up to 100.
pub fn percent(tally: Tally) -> String {
    let most = if tally.covered < tally.total {
        99.99
    } else {
        100.0
    };
    tally
        .percent()
        .map_or("-".into(), |percent| format!("{:.2}%", percent.min(most)))
}

fn colour(tally: Tally) -> Option<AnsiColor> {
    Some(match tally.percent()? {
        80.0.. => AnsiColor::Green,
        50.0.. => AnsiColor::Yellow,
        _ => AnsiColor::Red,
    })
}

/// A range goes on over lines that have no code.
fn missed_ranges(lines: &[Line]) -> Vec<String> {
    let range = |missed: &[Line]| match missed {
        [] => None,
        [only] => Some(only.number.to_string()),
        [first, .., last] => Some(format!("{}-{}", first.number, last.number)),
    };
    lines
        .split(|line| line.count > 0)
        .filter_map(range)
        .collect()
}

/// Keeps whole items of the list.
fn cut(list: &str, room: usize) -> String {
    const MORE: &str = ", ...";
    if list.len() <= room {
        return list.into();
    }
    let fitting = list[..=room - MORE.len()].rfind(',');
    match fitting.or_else(|| list.find(',')) {
        Some(end) => format!("{}{MORE}", &list[..end]),
        None => list.into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_is_complete_shows_100() {
        let shown = |covered, total| percent(Tally { covered, total });
        assert_eq!(
            [
                shown(99_999, 100_000),
                shown(7, 7),
                shown(2, 3),
                shown(0, 0)
            ],
            ["99.99%", "100.00%", "66.67%", "-"]
        );
    }

    #[test]
    fn missed_lines_are_ranges_that_are_cut_whole() {
        let lines = [
            (1, 0),
            (2, 5),
            (4, 0),
            (7, 0),
            (8, 1),
            (10, 0),
            (11, 0),
            (12, 1),
            (130, 0),
        ];
        let list = missed_ranges(&lines.map(|(number, count)| Line { number, count })).join(", ");
        assert_eq!(list, "1, 4-7, 10-11, 130");
        assert_eq!(
            [cut(&list, 18), cut(&list, 17), cut(&list, 11)],
            [&list, "1, 4-7, ...", "1, 4-7, ..."]
        );
    }
}
