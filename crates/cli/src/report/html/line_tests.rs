//! The tests that ran each line, for the script to show on a click.
//!
//! Their names stand once, in a script of their own. A page has each distinct set of tests once, as ranges
//! of their numbers, and its lines refer to those.

use std::collections::{BTreeSet, HashMap};
use std::io::{self, Write};
use std::ops::Range;

use crate::per_test::Name;

pub const SCRIPT: &str = "tests.js";

pub fn write_names(out: &mut impl Write, names: &[Vec<u8>]) -> io::Result<()> {
    let names = Vec::from_iter(names.iter().map(|name| Name(name).to_string()));
    write!(out, "globalThis.testNames = ")?;
    serde_json::to_writer(&mut *out, &names)?;
    writeln!(out, ";")
}

/// Those of one file.
pub struct Sets {
    /// Each is like `0-4,7`.
    encoded: Vec<String>,
    /// The lines at which the set changes, in order, each with its place in `encoded`.
    changes: Vec<(u32, usize)>,
}

impl Sets {
    /// From stretches of lines, each with a test that ran it.
    pub fn new(stretches: &[(Range<u32>, u32)]) -> Self {
        let ends =
            |(lines, test): &(Range<u32>, u32)| [(lines.start, *test, 1), (lines.end, *test, -1)];
        let mut ends = Vec::from_iter(stretches.iter().flat_map(ends));
        ends.sort_unstable();
        // Stretches of one test can overlap.
        let (mut depths, mut tests) = (HashMap::<u32, i32>::new(), BTreeSet::new());
        let mut places = HashMap::new();
        let (mut encoded, mut changes) = (Vec::new(), Vec::new());
        for on_line in ends.chunk_by(|a, b| a.0 == b.0) {
            for &(_, test, step) in on_line {
                let depth = depths.entry(test).or_default();
                *depth += step;
                match *depth > 0 {
                    true => tests.insert(test),
                    false => tests.remove(&test),
                };
            }
            let place = places.entry(encode(&tests)).or_insert_with_key(|text| {
                encoded.push(text.clone());
                encoded.len() - 1
            });
            changes.push((on_line[0].0, *place));
        }
        Self { encoded, changes }
    }

    /// For an attribute, which needs no escapes.
    pub fn all(&self) -> String {
        self.encoded.join(";")
    }

    /// The place of a line's set among [all](Self::all), unless no test ran it.
    pub fn of_line(&self, number: u32) -> Option<usize> {
        let next = self.changes.partition_point(|&(line, _)| line <= number);
        let place = self.changes[next.checked_sub(1)?].1;
        (!self.encoded[place].is_empty()).then_some(place)
    }
}

fn encode(tests: &BTreeSet<u32>) -> String {
    let tests = Vec::from_iter(tests.iter().copied());
    let ranges = tests.chunk_by(|a, b| a + 1 == *b).map(|run| match run {
        [first, .., last] => format!("{first}-{last}"),
        _ => run[0].to_string(),
    });
    Vec::from_iter(ranges).join(",")
}
