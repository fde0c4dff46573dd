//! Adds up the windows of a run, and what its forked children inherited.

use std::fs::File;

use foldhash::HashMap;

use super::blocks::Listing;
use super::build::Build;
use super::decoder::Decoder;
use super::inheritance::Heirs;
use super::window::Entry;
use crate::bytes::WORD;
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
        let mut counts = Self {
            counters: vec![0; build.profile.counters.len()],
            bitmaps: vec![0; build.profile.bitmaps.len()],
            is_doubtful: false,
            touched_counters: Vec::new(),
            touched_bitmaps: Vec::new(),
            timestamps: HashMap::default(),
        };
        let mut decoder = Decoder::new(file, &listing.header, build)?;
        let heirs = Heirs::new(listing);
        let has_flags = build.counter_size() == 1 || !counts.bitmaps.is_empty();
        for process in listing.processes.values() {
            for block in process.windows() {
                decoder.window(block, |entry| counts.add(entry))?;
            }
            heirs.visit_inherited(process, &mut decoder, |entry| counts.add(entry))?;
            // A switch takes the flags out of the windows, and leaves the sums there.
            for block in process.switches().filter(|_| has_flags) {
                for gain in block.as_switch()?.1 {
                    let leave_out = |_, sum: &mut u64| *sum = 0;
                    decoder.gain(block, gain?.packed, leave_out, |entry| counts.add(entry))?;
                }
            }
        }
        decoder.finish(|entry| counts.add(entry));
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
