//! Spells a set of tests as a runner's filter.
//!
//! A filter selects every chosen test. Where it must select others too, a note says so, and where the
//! runner cannot run a chosen test, a warning does.

mod ctest;
mod gtest;
mod rust;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet};

use clap::ValueEnum;

use super::roster::{self, Entry, Kind};
use crate::data::Data;
use crate::message;

/// Linux takes 128 KiB in one argument. This leaves room for an option's name.
const LONGEST_ARGUMENT: usize = 128 * 1024 - 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Format {
    /// The argument of ctest -R
    Ctest,
    /// The argument of cargo nextest run -E
    Nextest,
    /// The value of --gtest_filter
    Gtest,
    /// The words after cargo test --
    Cargo,
}

impl Format {
    /// One line, without its end. `None` chooses every test, new ones included.
    pub fn filter(self, data: &Data, chosen: Option<&BTreeSet<Vec<u8>>>) -> Vec<u8> {
        let narrow = chosen.and_then(|names| {
            let roster = roster::read(data);
            let choice = Choice::new(names, &roster);
            match self {
                Self::Ctest => ctest::filter(&choice),
                Self::Nextest => rust::for_nextest(&choice),
                Self::Gtest => gtest::filter(&choice),
                Self::Cargo => rust::for_cargo(&choice),
            }
        });
        narrow.unwrap_or_else(|| self.everything().into())
    }

    pub fn everything(self) -> &'static str {
        match self {
            Self::Ctest => ".",
            Self::Nextest => "all()",
            Self::Gtest => "*",
            Self::Cargo => "",
        }
    }
}

/// The chosen tests, by what is known of them.
struct Choice<'a> {
    roster: &'a BTreeSet<Entry>,
    known: Vec<&'a Entry>,
    /// Names that a harness or a listener gave, and no runner.
    unknown: Vec<&'a [u8]>,
}

impl<'a> Choice<'a> {
    fn new(names: &'a BTreeSet<Vec<u8>>, roster: &'a BTreeSet<Entry>) -> Self {
        let mut by_name = BTreeMap::<_, Vec<_>>::new();
        for entry in roster {
            by_name.entry(entry.name()).or_default().push(entry);
        }
        let (mut known, mut unknown) = (Vec::new(), Vec::new());
        for name in names {
            match by_name.get(name) {
                Some(entries) => known.extend(entries),
                None => unknown.push(&name[..]),
            }
        }
        Self {
            roster,
            known,
            unknown,
        }
    }

    fn of(&self, kinds: &[Kind]) -> impl Iterator<Item = &'a Entry> {
        (self.known.iter().copied()).filter(|entry| kinds.contains(&entry.kind))
    }

    /// Warns of the chosen tests of these kinds.
    fn leave_out(&self, kinds: &[Kind], runner: &str) {
        warn_of(self.of(kinds).map(Entry::name), runner);
    }
}

const CARGOS: [Kind; 4] = [Kind::Rust, Kind::Ignored, Kind::Binary, Kind::Doctests];

/// Some of the names, for a message, if there are any.
fn list(names: impl IntoIterator<Item = impl AsRef<[u8]>>) -> Option<String> {
    let quoted = |name: &[u8]| format!("`{}`", message::printable(&String::from_utf8_lossy(name)));
    let text = message::some_of(names.into_iter().map(|name| quoted(name.as_ref())));
    (!text.is_empty()).then_some(text)
}

fn warn_of(names: impl IntoIterator<Item = impl AsRef<[u8]>>, runner: &str) {
    if let Some(names) = list(names) {
        message::warning(format_args!(
            "{runner} cannot run {names}, which must be run in another way"
        ));
    }
}

fn note_stand_ins(names: impl IntoIterator<Item = impl AsRef<[u8]>>) {
    if let Some(names) = list(names) {
        message::note(format_args!(
            "the filter cannot spell {names} exactly, and may select similar names too"
        ));
    }
}

/// The longest filter that the runner takes, or `None` for every test.
///
/// `spell` is given the length to which it must cut names, so that each stands for all that start so. It
/// returns `None` if the filter is still too long.
fn fit(mut spell: impl FnMut(usize) -> Option<Vec<u8>>) -> Option<Vec<u8>> {
    const LONGEST_CUT: usize = 1024;
    if let Some(exact) = spell(usize::MAX) {
        return Some(exact);
    }
    message::note("the exact filter is too long for the runner, so this one selects more tests");
    let (mut fits, mut too_long, mut best) = (0, LONGEST_CUT, None);
    while too_long - fits > 1 {
        let length = usize::midpoint(fits, too_long);
        match spell(length) {
            Some(filter) => (fits, best) = (length, Some(filter)),
            None => too_long = length,
        }
    }
    best
}

/// The start of a name, and whether that is less than all of it.
fn cut(name: &[u8], length: usize) -> (&[u8], bool) {
    (&name[..name.len().min(length)], name.len() > length)
}

fn is_line_end(byte: &u8) -> bool {
    b"\n\r".contains(byte)
}

fn join(parts: impl IntoIterator<Item = Vec<u8>>, separator: u8) -> Vec<u8> {
    Vec::from_iter(parts).join(&separator)
}
