//! The tests that `report --test` means.

use std::collections::BTreeSet;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use globset::GlobBuilder;
use instrlower_profdata::{Input, Reader};

use super::NO_TESTS;
use super::names::{Name, Nesting};
use crate::counts::is_run_file;
use crate::message::some_of;

pub struct TestSelection {
    matched: BTreeSet<Vec<u8>>,
    /// Those with their parts.
    chosen: BTreeSet<Vec<u8>>,
    known: usize,
}

impl TestSelection {
    /// Chooses among the tests of some stores. `None` for no patterns, and each must match some test.
    pub fn new(patterns: &[OsString], stores: &[PathBuf]) -> Result<Option<Self>> {
        if patterns.is_empty() {
            return Ok(None);
        }
        let (reader, mut known, mut nesting) =
            (Reader::default(), BTreeSet::new(), Nesting::default());
        // The report names what cannot be read.
        let inputs = stores
            .iter()
            .flat_map(|it| Input::new(it).discover(|_| true))
            .flatten();
        for run in inputs
            .filter(|it| is_run_file(&it.path))
            .flat_map(|it| reader.read_by_test(it.path))
        {
            known.extend(run.run().tests.iter().cloned());
            run.tests()
                .for_each(|it| nesting.note(it.name(), it.outer()));
        }
        ensure!(!known.is_empty(), NO_TESTS);
        let mut chosen = BTreeSet::new();
        for pattern in patterns {
            let matches = matcher(pattern);
            ensure!(
                known.iter().any(|name| matches(name)),
                "--test {} matches no test. The last run has {}",
                pattern.display(),
                some_of(known.iter().map(|name| Name(name)))
            );
            chosen.extend(known.iter().filter(|name| matches(name)).cloned());
        }
        let matched = chosen.clone();
        nesting.spread_inwards(matched.clone(), |inner, _| chosen.insert(inner.into()));
        let known = known.len();
        Ok(Some(Self {
            matched,
            chosen,
            known,
        }))
    }

    /// Harnesses can have parts of the same name. Only a program that a part has started does not know its own.
    pub fn has(&self, test: Option<&[u8]>, outer: Option<&[u8]>) -> bool {
        test.is_some_and(|test| {
            self.matched.contains(test) || self.chosen.contains(outer.unwrap_or(test))
        })
    }

    pub fn describe(&self) -> String {
        let names = some_of(self.chosen.iter().map(|name| Name(name)));
        format!(
            "only {} of {} tests are counted: {names}",
            self.chosen.len(),
            self.known
        )
    }
}

/// A name need not be a valid glob, or one that matches itself. So it matches as it is, and as it is shown.
fn matcher(pattern: &OsStr) -> impl Fn(&[u8]) -> bool {
    let glob = (pattern.to_str()).and_then(|text| GlobBuilder::new(text).build().ok());
    let (glob, text) = (glob.map(|it| it.compile_matcher()), pattern.as_bytes());
    move |name| {
        text == name
            || (glob.as_ref()).is_some_and(|glob| glob.is_match(OsStr::from_bytes(name)))
            || text.starts_with(b"\"") && text == Name(name).to_string().as_bytes()
    }
}
