//! Cobertura's XML, which CI services read. A directory is a package, and a file is a class.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::ops::Add;
use std::path::Path;
use std::time::UNIX_EPOCH;

use instrlower_coverage::{Coverage, File, Tally, demangle};

use super::files::Files;
use crate::message::printable;

/// Readers add up the `line` elements and compare, so these do not come from a file's summary.
#[derive(Clone, Copy, Default)]
struct Rates {
    lines: Tally,
    branches: Tally,
}

impl Add for Rates {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            lines: self.lines + other.lines,
            branches: self.branches + other.branches,
        }
    }
}

impl Rates {
    fn attributes(self) -> String {
        let rate = |tally: Tally| tally.percent().unwrap_or(100.0) / 100.0;
        format!(
            r#"line-rate="{}" branch-rate="{}" complexity="0""#,
            rate(self.lines),
            rate(self.branches)
        )
    }
}

struct Class<'a> {
    file: &'a File,
    name: String,
    /// The outcomes of the conditions on each line that has any.
    branches: BTreeMap<u32, Tally>,
    rates: Rates,
}

fn one(count: u64) -> Tally {
    Tally {
        covered: (count > 0).into(),
        total: 1,
    }
}

impl<'a> Class<'a> {
    fn new(file: &'a File, name: &Path) -> Self {
        let mut branches = BTreeMap::<_, Tally>::new();
        for branch in &file.branches {
            for count in [branch.true_count, branch.false_count]
                .into_iter()
                .flatten()
            {
                let tally = branches.entry(branch.start.line).or_default();
                *tally = *tally + one(count);
            }
        }
        let rates = file.lines.iter().map(|line| Rates {
            lines: one(line.count),
            branches: branches.get(&line.number).copied().unwrap_or_default(),
        });
        let rates = rates.fold(Rates::default(), Add::add);
        Self {
            file,
            name: escape(&name.to_string_lossy()),
            branches,
            rates,
        }
    }

    fn write(&self, out: &mut impl Write) -> io::Result<()> {
        let (name, rates) = (&self.name, self.rates.attributes());
        writeln!(
            out,
            r#"<class name="{name}" filename="{name}" {rates}><methods>"#
        )?;
        // Readers refuse two methods of one name, as the instantiations of a generic can have.
        let mut methods = BTreeMap::<_, (u32, u64)>::new();
        for function in &self.file.functions {
            let (_, count) = methods
                .entry(demangle(&function.name))
                .or_insert((function.start.line, 0));
            *count = count.saturating_add(function.count);
        }
        for (name, (line, count)) in methods {
            let (name, rates) = (
                escape(&name),
                Rates {
                    lines: one(count),
                    ..Rates::default()
                }
                .attributes(),
            );
            write!(out, r#"<method name="{name}" signature="" {rates}>"#)?;
            writeln!(
                out,
                r#"<lines><line number="{line}" hits="{count}" branch="false"/></lines></method>"#
            )?;
        }
        writeln!(out, "</methods><lines>")?;
        for line in &self.file.lines {
            write!(
                out,
                r#"<line number="{}" hits="{}" "#,
                line.number, line.count
            )?;
            match self.branches.get(&line.number) {
                Some(Tally { covered, total }) => {
                    let percent = 100 * covered / total;
                    writeln!(
                        out,
                        r#"branch="true" condition-coverage="{percent}% ({covered}/{total})"/>"#
                    )?;
                }
                None => writeln!(out, r#"branch="false"/>"#)?,
            }
        }
        writeln!(out, "</lines></class>")
    }
}

pub fn write(coverage: &Coverage, files: &Files, out: &mut impl Write) -> io::Result<()> {
    let mut packages = BTreeMap::<_, Vec<_>>::new();
    for file in &coverage.files {
        let name = files.name(&file.path);
        let directory = name
            .parent()
            .filter(|it| *it != Path::new(""))
            .unwrap_or(Path::new("."));
        packages
            .entry(directory.to_owned())
            .or_default()
            .push(Class::new(file, &name));
    }
    let sum = |classes: &Vec<Class>| {
        classes
            .iter()
            .fold(Rates::default(), |sum, class| sum + class.rates)
    };
    let total = packages.values().map(sum).fold(Rates::default(), Add::add);

    writeln!(out, r#"<?xml version="1.0" encoding="UTF-8"?>"#)?;
    write!(out, "<coverage {}", total.attributes())?;
    for (name, Tally { covered, total }) in [("lines", total.lines), ("branches", total.branches)] {
        write!(out, r#" {name}-covered="{covered}" {name}-valid="{total}""#)?;
    }
    let now = UNIX_EPOCH.elapsed().unwrap_or_default().as_secs();
    writeln!(
        out,
        r#" version="{}" timestamp="{now}">"#,
        env!("CARGO_PKG_VERSION")
    )?;
    writeln!(
        out,
        "<sources><source>{}</source></sources>",
        escape(&files.root.to_string_lossy())
    )?;
    writeln!(out, "<packages>")?;
    for (directory, classes) in &packages {
        let name = escape(&directory.to_string_lossy());
        writeln!(
            out,
            r#"<package name="{name}" {}><classes>"#,
            sum(classes).attributes()
        )?;
        classes.iter().try_for_each(|class| class.write(out))?;
        writeln!(out, "</classes></package>")?;
    }
    writeln!(out, "</packages>\n</coverage>")
}

/// XML has no way to write most control characters.
fn escape(text: &str) -> String {
    quick_xml::escape::escape(printable(text)).into_owned()
}
