//! Asks a binary for its tests.

use std::collections::BTreeSet;
use std::process::Stdio;

use anyhow::{Result, ensure};

use super::capture;
use crate::runners::cargo::Program;
use crate::runners::roster::{Entry, Kind};

pub struct Listing {
    all: BTreeSet<String>,
    ignored: BTreeSet<String>,
}

impl Listing {
    pub fn of(program: &Program) -> Result<Self> {
        Ok(Self {
            all: list(program, None)?,
            ignored: list(program, Some("--ignored"))?,
        })
    }

    /// Each test's name in order, and whether it is marked `#[ignore]`.
    pub fn tests(&self) -> impl Iterator<Item = (&str, bool)> {
        (self.all.union(&self.ignored)).map(|name| (name.as_str(), self.ignored.contains(name)))
    }

    pub fn entries(&self, id: &str) -> impl Iterator<Item = Entry> {
        self.tests()
            .map(move |(name, is_ignored)| match is_ignored {
                true => Entry::new(Kind::Ignored, id, name),
                false => Entry::new(Kind::Rust, id, name),
            })
    }
}

fn list(program: &Program, option: Option<&str>) -> Result<BTreeSet<String>> {
    let mut command = program.command();
    command.args(["--list", "--format", "terse"]).args(option);
    command.stdin(Stdio::null());
    let (status, output) = capture::run(command, true, |_| {})?;
    let text = String::from_utf8_lossy(&output);
    ensure!(status.success(), "it ended with {status}\n{text}");
    // The user's runner may print lines of its own.
    let names = (text.lines())
        .filter_map(|line| (line.strip_suffix(": test")).or(line.strip_suffix(": benchmark")));
    Ok(names.map(String::from).collect())
}
