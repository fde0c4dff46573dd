//! Goes through what each test has counted, function by function.

use std::path::{Path, PathBuf};

use anyhow::Result;
use instrlower_coverage::{FunctionId, Index};
use instrlower_profdata::{Input, Profile, Reader};

use crate::clang::is_probe;
use crate::counts::{BuildKey, is_run_file};
use crate::rust::is_build_script;

/// What one process counted for one test, or outside any.
pub struct Portion<'a> {
    pub test: Option<&'a [u8]>,
    /// The test that its harness was running as.
    pub outer: Option<&'a [u8]>,
    /// The executable or library, if it is known and its binary is not.
    pub lost_binary: Option<&'a Path>,
    /// Whether its process ended in it, other than by a normal exit.
    pub is_cut_short: bool,
    /// Those that have a count, with all their counters. One can come twice, and they then add up.
    pub functions: Vec<(FunctionId, Vec<u64>)>,
}

pub struct Walk<'a> {
    pub index: &'a Index<'a>,
    /// The number of a build's binary in the index.
    pub binary_of: &'a dyn Fn(&BuildKey) -> Option<usize>,
}

impl Walk<'_> {
    /// Reads files, and those under directories. Returns a message for each that is bad.
    pub fn run(&self, inputs: &[PathBuf], mut visit: impl FnMut(Portion)) -> Vec<String> {
        let (reader, mut troubles) = (Reader::default(), Vec::new());
        for input in inputs {
            for Input { path, .. } in Input::new(input).discover(|_| true).unwrap_or_default() {
                let outcome = match is_run_file(&path) {
                    true => self.read_run(&reader, &path, &mut visit),
                    false => self.read_other(&reader, &path, &mut visit),
                };
                troubles.extend(outcome.err().map(|it| format!("{}: {it}", path.display())));
            }
        }
        troubles
    }

    fn read_run(
        &self,
        reader: &Reader,
        path: &Path,
        visit: &mut impl FnMut(Portion),
    ) -> Result<()> {
        let run = reader.read_by_test(path)?;
        let (blank, image) = (run.blank_profile(), &*run.run().image);
        if is_probe(image) || is_build_script(image) {
            return Ok(());
        }
        let binary = (self.binary_of)(&BuildKey::of(blank, Some(image)));
        for counts in run.tests() {
            let mut functions = Vec::new();
            counts.for_each_function(|name, hash, counters| {
                functions.extend(self.index.find(binary, name, hash, counters));
            });
            // The tests of a crate that has no code have no mapping either.
            let is_lost = binary.is_none() && blank.functions().len() > 0;
            visit(Portion {
                test: counts.name(),
                outer: counts.outer(),
                is_cut_short: counts.is_cut_short(),
                lost_binary: is_lost.then_some(image),
                functions,
            });
        }
        Ok(())
    }

    /// An ordinary profile is of a program that did not find the store, and so not its test's name either.
    fn read_other(
        &self,
        reader: &Reader,
        path: &Path,
        visit: &mut impl FnMut(Portion),
    ) -> Result<()> {
        let is_counts = |profile: &&Profile| !profile.is_build();
        for profile in reader.read_path(path)?.iter().filter(is_counts) {
            let binary = (self.binary_of)(&BuildKey::of(profile, None));
            let ran = (profile.functions()).filter(|it| it.counters().iter().any(|&it| it != 0));
            visit(Portion {
                test: None,
                outer: None,
                is_cut_short: false,
                lost_binary: None,
                functions: ran
                    .filter_map(|it| {
                        self.index
                            .find(binary, it.name_hash(), it.hash(), it.counters())
                    })
                    .collect(),
            });
        }
        Ok(())
    }
}
