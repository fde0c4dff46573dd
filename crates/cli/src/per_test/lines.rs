//! Adds up each test's counts, and gives its lines.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;
use std::path::{Path, PathBuf};

use instrlower_coverage::{FunctionId, Index, LineCounter, Mapping};

use super::counts::{Portion, Walk};
use super::selection::TestSelection;
use crate::counts::BuildKey;

/// One test's counters. Lines are worked out from their sums, since the count of a line with several
/// regions is the highest of theirs.
#[derive(Default)]
pub struct Sums(Vec<(FunctionId, Vec<u64>)>);

impl Sums {
    pub fn add(&mut self, functions: impl Iterator<Item = (FunctionId, Vec<u64>)>) {
        self.0.extend(functions);
        // Each part is mostly in order already, which this sort makes use of.
        self.0.sort_by_key(|&(function, _)| function);
        self.0.dedup_by(|(function, counters), (first, sums)| {
            if function == first {
                for (sum, count) in sums.iter_mut().zip(counters) {
                    *sum = sum.wrapping_add(*count);
                }
            }
            function == first
        });
    }

    pub fn functions(&self) -> impl Iterator<Item = (FunctionId, &[u64])> {
        (self.0.iter()).map(|(function, counters)| (*function, &counters[..]))
    }

    /// Visits the lines that ran. A line can come again, and its counts then add up.
    pub fn for_each_run<'a>(
        &self,
        counter: &mut LineCounter<'a>,
        mut visit: impl FnMut(&'a Path, Range<u32>, u64),
    ) {
        let functions = (self.functions()).map(|(function, counters)| (function, Some(counters)));
        counter.count(functions, |path, lines, count| {
            if count > 0 {
                visit(path, lines, count);
            }
        });
    }
}

/// The tests that ran each line.
pub struct LineTests {
    /// Sorted. A test's number is its place here.
    pub names: Vec<Vec<u8>>,
    /// For each source, stretches of lines with a test that ran them, by ascending test.
    pub files: HashMap<PathBuf, Vec<(Range<u32>, u32)>>,
}

impl LineTests {
    /// Of the counts under `directory`, and the sources that are `shown`.
    pub fn read(
        directory: &Path,
        mapping: &Mapping,
        binary_of: &dyn Fn(&BuildKey) -> Option<usize>,
        shown: &dyn Fn(&Path) -> bool,
        filter: Option<&TestSelection>,
    ) -> Self {
        let index = &Index::new(mapping);
        let mut counter = index.line_counter(|path, _, _| shown(path));
        let mut tests = BTreeMap::<Vec<u8>, Sums>::new();
        // The report has named the bad files already.
        Walk { index, binary_of }.run(&[directory.into()], |portion: Portion| {
            if let Some(test) = portion.test
                && filter.is_none_or(|it| it.has(portion.test, portion.outer))
            {
                let wanted = (portion.functions.into_iter()).filter(|it| counter.concerns(it.0));
                tests.entry(test.into()).or_default().add(wanted);
            }
        });
        let (mut names, mut files) = (Vec::new(), HashMap::<&Path, Vec<(Range<u32>, u32)>>::new());
        for ((name, sums), test) in tests.into_iter().zip(0..) {
            names.push(name);
            sums.for_each_run(&mut counter, |path, lines, _| {
                let stretches = files.entry(path).or_default();
                match stretches.last_mut() {
                    Some((last, of)) if (last.end, *of) == (lines.start, test) => {
                        last.end = lines.end
                    }
                    _ => stretches.push((lines, test)),
                }
            });
        }
        let files = files.into_iter().map(|(path, it)| (path.into(), it));
        Self {
            names,
            files: files.collect(),
        }
    }
}
