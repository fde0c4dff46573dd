//! Prints the progress and the summary as libtest does.

use std::io::{self, IsTerminal, Stdout, Write};
use std::time::Instant;

use anstyle::AnsiColor::{self, Green, Red, Yellow};
use clap::ColorChoice;

use super::options::Options;
use super::process::{Event, Outcome, SLOW, Verdict};

/// The terse format has this many tests in a row.
const ROW: usize = 87;

pub struct Printer<'a> {
    options: &'a Options,
    out: Stdout,
    start: Instant,
    total: usize,
    filtered_out: usize,
    passed: Vec<Outcome<'a>>,
    failed: Vec<Outcome<'a>>,
    ignored: usize,
    /// How many tests the terse format's current row has.
    column: usize,
}

impl<'a> Printer<'a> {
    pub fn start(options: &'a Options, total: usize, filtered_out: usize) -> io::Result<Self> {
        let mut out = io::stdout();
        let noun = if total == 1 { "test" } else { "tests" };
        writeln!(out, "\nrunning {total} {noun}")?;
        Ok(Self {
            options,
            out,
            start: Instant::now(),
            total,
            filtered_out,
            passed: Vec::new(),
            failed: Vec::new(),
            ignored: 0,
            column: 0,
        })
    }

    fn paint(&self, text: &str, colour: AnsiColor) -> String {
        let has_colour = match self.options.color {
            ColorChoice::Auto => self.options.captures() && self.out.is_terminal(),
            choice => choice == ColorChoice::Always,
        };
        let style = colour.on_default();
        match has_colour {
            true => format!("{style}{text}{style:#}"),
            false => text.into(),
        }
    }

    pub fn show(&mut self, event: Event<'a>) -> io::Result<()> {
        match event {
            Event::Printed(bytes) => self.out.write_all(&bytes)?,
            Event::Slow(name) => writeln!(
                self.out,
                "test {name} has been running for over {} seconds",
                SLOW.as_secs()
            )?,
            Event::Ended(mut outcome) => {
                match self.options.is_terse() {
                    true => self.show_mark(&outcome)?,
                    false => self.show_line(&outcome)?,
                }
                match outcome.verdict {
                    Verdict::Passed => {
                        if !self.options.show_output {
                            outcome.output = Vec::new();
                        }
                        self.passed.push(outcome);
                    }
                    Verdict::Failed => self.failed.push(outcome),
                    Verdict::Ignored(_) => self.ignored += 1,
                }
            }
        }
        self.out.flush()
    }

    fn show_line(&mut self, outcome: &Outcome) -> io::Result<()> {
        let verdict = match &outcome.verdict {
            Verdict::Passed => self.paint("ok", Green),
            Verdict::Failed => self.paint("FAILED", Red),
            Verdict::Ignored(reason) => self.paint(&format!("ignored{reason}"), Yellow),
        };
        let mode = if outcome.should_panic {
            " - should panic"
        } else {
            ""
        };
        writeln!(self.out, "test {}{mode} ... {verdict}", outcome.name)
    }

    fn show_mark(&mut self, outcome: &Outcome) -> io::Result<()> {
        let earlier = self.passed.len() + self.failed.len() + self.ignored;
        let mark = match outcome.verdict {
            Verdict::Passed => self.paint(".", Green),
            Verdict::Ignored(_) => self.paint("i", Yellow),
            Verdict::Failed => {
                self.end_row(earlier)?;
                let verdict = self.paint("FAILED", Red);
                return writeln!(self.out, "{} --- {verdict}", outcome.name);
            }
        };
        write!(self.out, "{mark}")?;
        self.column += 1;
        if self.column == ROW {
            self.end_row(earlier + 1)?;
        }
        Ok(())
    }

    fn end_row(&mut self, done: usize) -> io::Result<()> {
        if std::mem::take(&mut self.column) > 0 {
            writeln!(self.out, " {done}/{}", self.total)?;
        }
        Ok(())
    }

    /// Returns whether no test has failed.
    pub fn finish(mut self) -> io::Result<bool> {
        if self.options.show_output {
            write_section(&mut self.out, "successes", &mut self.passed)?;
        }
        let verdict = match self.failed.is_empty() {
            true => self.paint("ok", Green),
            false => {
                write_section(&mut self.out, "failures", &mut self.failed)?;
                self.paint("FAILED", Red)
            }
        };
        writeln!(
            self.out,
            "\ntest result: {verdict}. {} passed; {} failed; {} ignored; 0 measured; \
             {} filtered out; finished in {:.2}s\n",
            self.passed.len(),
            self.failed.len(),
            self.ignored,
            self.filtered_out,
            self.start.elapsed().as_secs_f64()
        )?;
        Ok(self.failed.is_empty())
    }
}

fn write_section(out: &mut Stdout, title: &str, outcomes: &mut [Outcome]) -> io::Result<()> {
    outcomes.sort_by_key(|outcome| outcome.name);
    writeln!(out, "\n{title}:")?;
    let with_output = outcomes.iter().filter(|it| !it.output.is_empty());
    for (index, outcome) in with_output.enumerate() {
        let gap = if index == 0 { "\n" } else { "" };
        writeln!(out, "{gap}---- {} stdout ----", outcome.name)?;
        out.write_all(&outcome.output)?;
        writeln!(out)?;
    }
    writeln!(out, "\n{title}:")?;
    (outcomes.iter()).try_for_each(|outcome| writeln!(out, "    {}", outcome.name))
}
