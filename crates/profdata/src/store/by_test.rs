//! Divides a run's counts among its tests.
//!
//! Windows only grow. Each switch has recorded what they gained during the test that it ended, and the
//! test that a process was in last has the rest. Time and memory follow what the tests counted, and not
//! the size of the program.

use std::fs::File;
use std::path::Path;
use std::sync::Arc;

use foldhash::HashMap;
use instrlower_format::store::run::{EXITED, SWITCH_LOST};
use instrlower_format::store::switch::Names;

use super::blocks::{Listing, Process};
use super::build::Build;
use super::decoder::{Decoder, SumIndex};
use super::inheritance::Heirs;
use super::window::Entry;
use super::{cache, run};
use crate::profile::Origin;
use crate::program_cache::ProgramCache;
use crate::raw::MAX_RAW_COUNT;
use crate::{FunctionHash, NameHash, Profile, ReadError, Run};

/// A store's run, with the counts of each test apart.
pub struct RunByTest {
    run: Run,
    build: Arc<Build>,
    portions: Vec<Portion>,
}

/// What one process counted for one test, from one switch to the next.
struct Portion {
    test: Vec<u8>,
    outer: Vec<u8>,
    is_cut_short: bool,
    /// By ascending index, each once, and none 0.
    counters: Vec<(usize, u64)>,
    bits: Vec<(usize, u8)>,
}

/// What one process counted for one test, while it was in that test without a break.
#[derive(Clone, Copy)]
pub struct TestCounts<'a> {
    build: &'a Build,
    portion: &'a Portion,
}

impl RunByTest {
    pub(crate) fn read(path: &Path, programs: &ProgramCache) -> Result<Self, ReadError> {
        let file = File::open(path)?;
        let listing = Listing::read(&file)?;
        let build = cache::build_beside(path, listing.header.build, programs)?;
        let mut decoder = Decoder::new(&file, &listing.header, &build)?;
        let heirs = Heirs::new(&listing);
        let mut portions = Vec::new();
        for process in listing.processes.values() {
            portions.extend(divide(process, &mut decoder, &heirs)?);
        }
        let mut counts = portions.iter().flat_map(|portion| &portion.counters);
        if let Some((index, count)) = counts.find(|&&(_, count)| count > MAX_RAW_COUNT) {
            let cause =
                format!("number {index} is {count}, and a raw count above 2^56 means corrupt data");
            return Err(ReadError::malformed("counters", cause));
        }
        Ok(Self {
            run: run::describe(&listing)?,
            build,
            portions,
        })
    }

    /// What else is known of the run.
    pub fn run(&self) -> &Run {
        &self.run
    }

    /// The profile of its image, in which nothing has run. It has the build ID and the kind of counters.
    pub fn blank_profile(&self) -> &Profile {
        &self.build.profile
    }

    /// All of its counts, process by process. A test can come more than once.
    pub fn tests(&self) -> impl Iterator<Item = TestCounts<'_>> {
        let build = &*self.build;
        (self.portions.iter()).map(move |portion| TestCounts { build, portion })
    }

    /// The run's profile, with only the counts that are wanted. It has no value profiles or traces.
    pub fn profile_of(&self, is_wanted: impl Fn(TestCounts) -> bool) -> Profile {
        let mut profile = Profile {
            origin: Origin::Run(Box::new(self.run.clone())),
            active: None,
            ..self.build.profile.clone()
        };
        for TestCounts { portion, .. } in self.tests().filter(|&it| is_wanted(it)) {
            for &(index, count) in &portion.counters {
                let sum = &mut profile.counters[index];
                *sum = sum.saturating_add(count).min(most_of(&self.build));
            }
            for &(index, bits) in &portion.bits {
                profile.bitmaps[index] |= bits;
            }
        }
        profile
    }
}

impl<'a> TestCounts<'a> {
    /// The test's name, or `None` for what was counted outside any test.
    pub fn name(self) -> Option<&'a [u8]> {
        Some(&self.portion.test[..]).filter(|name| !name.is_empty())
    }

    /// If a harness switched to this test, the test that the harness itself was running as.
    pub fn outer(self) -> Option<&'a [u8]> {
        Some(&self.portion.outer[..]).filter(|name| !name.is_empty())
    }

    /// Whether its process has not [exited](crate::Process::exited), and was in this test last.
    pub fn is_cut_short(self) -> bool {
        self.portion.is_cut_short
    }

    /// Visits the name, the hash and all the counters of each function that has a count.
    pub fn for_each_function(self, mut visit: impl FnMut(NameHash, FunctionHash, &[u64])) {
        let counted = &self.portion.counters;
        let indexes = counted.iter().map(|&(index, _)| index as u64);
        let mut counters = Vec::new();
        for owner in self.build.records_by_counter.owners_of(indexes) {
            let record = &self.build.profile.table.records[owner as usize];
            let range = record.counters.range();
            let own = &counted[counted.partition_point(|&(index, _)| index < range.start)..];
            let own = &own[..own.partition_point(|&(index, _)| index < range.end)];
            if !own.is_empty() {
                counters.clear();
                counters.resize(range.len(), 0);
                for &(index, count) in own {
                    counters[index - range.start] = count;
                }
                visit(record.name_hash, record.hash, &counters);
            }
        }
    }
}

/// The highest count that a run can give a counter.
fn most_of(build: &Build) -> u64 {
    if build.counter_size() == 1 {
        1
    } else {
        u64::MAX
    }
}

fn divide(
    process: &Process,
    decoder: &mut Decoder,
    heirs: &Heirs,
) -> Result<Vec<Portion>, ReadError> {
    let mut portions = vec![Portion::new(Names::default())];
    // For each window and each of its sums, how much earlier tests have been given.
    let mut given = HashMap::<(u64, SumIndex), u64>::default();
    for block in process.switches() {
        let (names, gains) = block.as_switch()?;
        if block.fields.detail == 0 && portions.len() == 1 {
            portions.clear();
        }
        for gain in gains {
            let (gain, Some(ending)) = (gain?, portions.last_mut()) else {
                return Err(block.malformed("has counts from before its process began"));
            };
            let note = |index, count: &mut u64| {
                let sum = given.entry((gain.window, index)).or_default();
                *sum = sum.saturating_add(*count);
            };
            decoder.gain(block, gain.packed, note, |entry| ending.add(entry))?;
        }
        portions.push(Portion::new(names));
    }
    if process.has_state(SWITCH_LOST) {
        portions.push(Portion::new(Names::default()));
    }

    let last = portions.last_mut().expect("it began with one");
    last.is_cut_short = !process.has_state(EXITED);
    for block in process.windows() {
        let take_back = |index, count: &mut u64| {
            let earlier = given.get(&(block.fields.detail, index));
            *count = count.saturating_sub(earlier.copied().unwrap_or(0));
        };
        decoder.adjusted_window(block, take_back, |entry| last.add(entry))?;
    }
    decoder.finish(|entry| last.add(entry));
    heirs.visit_inherited(process, decoder, |entry| portions[0].add(entry))?;
    let most = most_of(decoder.build);
    portions.iter_mut().for_each(|it| it.add_up_repeats(most));
    Ok(portions)
}

impl Portion {
    fn new(names: Names) -> Self {
        Self {
            test: names.test.into(),
            outer: names.outer.into(),
            is_cut_short: false,
            counters: Vec::new(),
            bits: Vec::new(),
        }
    }

    fn add(&mut self, entry: Entry) {
        match entry {
            Entry::Sum { index, count } => self.counters.push((index, count)),
            Entry::Covered { index } => self.counters.push((index, 1)),
            Entry::Bits { index, bits } => self.bits.push((index, bits)),
            Entry::Timestamp { .. } | Entry::Group(_) => {}
        }
    }

    fn add_up_repeats(&mut self, most: u64) {
        self.counters.sort_unstable();
        self.counters.dedup_by(|(index, count), (first, sum)| {
            let is_repeat = index == first;
            if is_repeat {
                *sum = sum.saturating_add(*count).min(most);
            }
            is_repeat
        });
    }
}
