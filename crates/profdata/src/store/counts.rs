//! Adds up the windows of a run, and what its forked children inherited.

use std::fs::File;

use foldhash::{HashMap, HashSet};
use instrlower_format::store::run::{DISINHERITED, Kind};

use super::blocks::{Block, Listing, Process};
use super::build::Build;
use super::file::Scanner;
use super::tables::Group;
use super::window::{Entry, Windows};
use crate::bytes::WORD;
use crate::limits::StepBudget;
use crate::raw::MAX_RAW_COUNT;
use crate::{NameHash, ReadError};

/// What all threads and processes of a run counted.
pub(super) struct Counts {
    pub counters: Vec<u64>,
    pub bitmaps: Vec<u8>,
    /// Whether some counter is so large that it may be corrupt.
    pub is_doubtful: bool,
    /// The counters and the bitmap's bytes that are not 0, so that nothing need search for them.
    touched_counters: Vec<u64>,
    touched_bitmaps: Vec<u64>,
    /// The earliest time in each word of the counter section that has one.
    timestamps: HashMap<usize, u64>,
}

impl Counts {
    pub fn read(file: &File, listing: &Listing, build: &Build) -> Result<Self, ReadError> {
        let mut adder = Adder {
            build,
            windows: Windows::new(&listing.header, build)?,
            scanner: Scanner::new(file),
            budget: StepBudget::default(),
            groups: Vec::new(),
            counts: Self {
                counters: vec![0; build.profile.counters.len()],
                bitmaps: vec![0; build.profile.bitmaps.len()],
                is_doubtful: false,
                touched_counters: Vec::new(),
                touched_bitmaps: Vec::new(),
                timestamps: HashMap::default(),
            },
        };
        for process in listing.processes.values() {
            adder.add_process(process)?;
        }
        let mut counts = adder.counts;
        adder.windows.finish(&mut |entry| counts.add(entry));
        Ok(counts)
    }

    /// The indexes of the function records that have a count or a bit, in any order and with repeats.
    pub fn active_records(&self, build: &Build) -> impl Iterator<Item = u32> {
        let counted = (build.records_by_counter).owners_of(self.touched_counters.iter().copied());
        counted.chain((build.records_by_bitmap).owners_of(self.touched_bitmaps.iter().copied()))
    }

    /// When each function that ran first did so.
    pub fn timestamps(&self, build: &Build) -> Vec<(u64, NameHash)> {
        let counters_per_word = WORD / build.counter_size();
        let counters = (self.timestamps.keys()).map(|word| (word * counters_per_word) as u64);
        let of_record = |index: u32| {
            let record = &build.profile.table.records[index as usize];
            let time = self.timestamps.get(&build.timestamp_word(record)?)?;
            Some((*time, record.name_hash))
        };
        let records = build.records_by_counter.owners_of(counters);
        records.filter_map(of_record).collect()
    }

    /// Takes no notice of a group counter, which means nothing alone.
    #[inline]
    fn add(&mut self, entry: Entry) {
        match entry {
            Entry::Sum { index, count } => {
                let sum = self.touch(index);
                *sum = sum.saturating_add(count);
                self.is_doubtful |= *sum > MAX_RAW_COUNT;
            }
            Entry::Covered { index } => *self.touch(index) = 1,
            Entry::Timestamp { word, time } => {
                let earliest = self.timestamps.entry(word).or_insert(time);
                *earliest = time.min(*earliest);
            }
            Entry::Bits { index, bits } => {
                if self.bitmaps[index] == 0 {
                    self.touched_bitmaps.push(index as u64);
                }
                self.bitmaps[index] |= bits;
            }
            Entry::Group(_) => {}
        }
    }

    fn touch(&mut self, index: usize) -> &mut u64 {
        if self.counters[index] == 0 {
            self.touched_counters.push(index as u64);
        }
        &mut self.counters[index]
    }
}

struct Adder<'a> {
    build: &'a Build,
    windows: Windows<'a>,
    scanner: Scanner<'a>,
    budget: StepBudget,
    /// Those of the window that is being read.
    groups: Vec<Group>,
    counts: Counts,
}

impl Adder<'_> {
    fn add_process(&mut self, process: &Process) -> Result<(), ReadError> {
        let inherits = !process.own.contents.is_empty() && !process.has_state(DISINHERITED);
        // Many children only run another program. One that has saved nothing therefore repeats
        // its parent's counts only in the functions where its own would be unbalanced without them.
        let inherits_in_part = inherits && !process.has_saved();
        let mut own_counters = HashSet::default();
        for block in process.blocks.iter().filter(|it| it.kind != Kind::Values) {
            self.read_window(block, |counts, entry| {
                if inherits_in_part && let Entry::Sum { index, .. } = entry {
                    own_counters.insert(index as u64);
                }
                counts.add(entry);
            })?;
        }
        if !inherits || (inherits_in_part && own_counters.is_empty()) {
            return Ok(());
        }
        let records = &self.build.records_by_counter;
        let own_functions = records.find_all(own_counters);
        let is_inherited = |index: usize| {
            !inherits_in_part
                || (records.find(index as u64))
                    .is_some_and(|function| own_functions.binary_search(&function).is_ok())
        };
        self.read_window(&process.own, |counts, entry| {
            if matches!(entry, Entry::Sum { index, .. } if is_inherited(index)) {
                counts.add(entry);
            }
        })
    }

    /// Visits the entries of a block's window, with sums in place of its group counters.
    ///
    /// Those are not added up over threads first: a thread that was interrupted can give a negative
    /// count, which is taken as 0 and must not take from another thread's.
    fn read_window(
        &mut self,
        block: &Block,
        mut visit: impl FnMut(&mut Counts, Entry),
    ) -> Result<(), ReadError> {
        self.groups.clear();
        let mut sort = |entry| match entry {
            Entry::Group(group) => self.groups.push(group),
            _ => visit(&mut self.counts, entry),
        };
        match block.kind {
            Kind::Window => self.windows.scan(block, &mut self.scanner, &mut sort)?,
            _ => self.windows.unpack(block, &mut sort)?,
        }
        (self.build.tables).derive(&self.groups, &self.budget, |index, count| {
            visit(&mut self.counts, Entry::Sum { index, count });
        })
    }
}
