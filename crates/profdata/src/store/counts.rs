//! Adds up the windows of a run, and what its forked children inherited.

use std::fs::File;

use foldhash::{HashMap, HashSet};
use instrlower_format::store::run::{DETACHED, Kind};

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
        let successors = successors(listing);
        for (number, process) in &listing.processes {
            let parent = process.detail().parent;
            let predecessor =
                (successors.get(&parent) == Some(number)).then(|| &listing.processes[&parent]);
            let inherits_all = process.has_saved() || successors.contains_key(number);
            adder.add_process(process, inherits_all, predecessor)?;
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

/// For each process that has died without saving, the daemon that goes on in its place, if any.
fn successors(listing: &Listing) -> HashMap<u64, u64> {
    let has_died = |number: &u64| (listing.processes.get(number)).is_some_and(|it| !it.has_saved());
    (listing.processes.iter())
        .filter(|(_, child)| child.has_state(DETACHED))
        .map(|(&number, child)| (child.detail().parent, number))
        .filter(|(parent, number)| parent < number && has_died(parent))
        .collect()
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
    /// Many children only run another program. So unless `inherits_all`, a process repeats its parent's
    /// counts only in the functions where its own would be unbalanced without them.
    ///
    /// A `predecessor` never left the functions in which it counted nothing after the fork. Its
    /// counts in those are the ones that this process goes on from, and so they are not repeated.
    fn add_process(
        &mut self,
        process: &Process,
        inherits_all: bool,
        predecessor: Option<&Process>,
    ) -> Result<(), ReadError> {
        let inheritance = process.inheritance();
        let inherits_in_part = inheritance.is_some() && !inherits_all;
        let mut own_counters = HashSet::default();
        for block in process.windows() {
            self.read_window(block, |counts, entry| {
                if inherits_in_part && let Entry::Sum { index, .. } = entry {
                    own_counters.insert(index as u64);
                }
                counts.add(entry);
            })?;
        }
        let Some(inheritance) = inheritance.filter(|_| inherits_all || !own_counters.is_empty())
        else {
            return Ok(());
        };
        let records = &self.build.records_by_counter;
        // A function must be in each of these lists.
        let mut lists = Vec::from_iter(inherits_in_part.then(|| records.find_all(own_counters)));
        if let Some(parent) = predecessor {
            lists.push(records.find_all(self.changed_since_fork(parent, inheritance)?));
        }
        let is_inherited = |index: usize| {
            lists.iter().all(|functions| {
                (records.find(index as u64)).is_some_and(|it| functions.binary_search(&it).is_ok())
            })
        };
        self.read_window(inheritance, |counts, entry| {
            if matches!(entry, Entry::Sum { index, .. } if is_inherited(index)) {
                counts.add(entry);
            }
        })
    }

    /// The counters in which `parent` differs from what a child inherited from it.
    fn changed_since_fork(
        &mut self,
        parent: &Process,
        inherited: &Block,
    ) -> Result<HashSet<u64>, ReadError> {
        let mut differences = HashMap::<u64, i128>::default();
        let gains = parent.windows().chain(parent.inheritance());
        for (block, sign) in gains.map(|block| (block, 1)).chain([(inherited, -1)]) {
            self.read_window(block, |_, entry| {
                if let Entry::Sum { index, count } = entry {
                    *differences.entry(index as u64).or_default() += sign * i128::from(count);
                }
            })?;
        }
        differences.retain(|_, difference| *difference != 0);
        Ok(differences.into_keys().collect())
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
