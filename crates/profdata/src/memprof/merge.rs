//! Adds heap profiles up.
//!
//! As in LLVM, blocks are not summed: each input's allocation sites are appended to the function's,
//! and the compiler weighs them. A function gets the call sites of all inputs, where LLVM keeps only
//! the first input's from version 2 of the section on.

use foldhash::{HashMap, HashSet};

use super::model::{AllocationSite, CallSite, HeapProfile, Record};
use super::stacks::{StackId, Stacks};
use crate::NameHash;

#[derive(Default)]
pub(crate) struct HeapMerger {
    /// `None` until an input has a heap profile, even an empty one.
    sum: Option<HeapProfile>,
    record_indexes: HashMap<NameHash, usize>,
    calls: KnownCalls,
}

impl HeapMerger {
    /// Whether every index would stay in range if all of `profiles` were new.
    pub fn has_room_for<'a>(&self, profiles: impl Iterator<Item = &'a HeapProfile>) -> bool {
        let size = |profile: &HeapProfile| profile.stacks.size() + profile.blocks.len();
        self.sum.as_ref().map_or(0, size) + profiles.map(size).sum::<usize>() <= Stacks::MAX_SIZE
    }

    pub fn add(&mut self, profile: &HeapProfile) {
        let sum = self.sum.get_or_insert_default();
        if !profile.records.is_empty() {
            let is_alone = sum.records.is_empty();
            sum.is_in_table_order = is_alone && profile.is_in_table_order;
            sum.stored_summary = profile.stored_summary.filter(|_| is_alone);
        }
        sum.sources.add(profile.sources);
        sum.data_access.add(&profile.data_access);
        let stacks = sum.stacks.import(&profile.stacks, |frame| frame);
        let first_block = sum.blocks.len() as u32;
        sum.blocks.extend_from_slice(&profile.blocks);

        for added in &profile.records {
            let (function, next_index) = (added.function, sum.records.len());
            let index = *self.record_indexes.entry(function).or_insert(next_index);
            if index == next_index {
                sum.records.push(Record {
                    function,
                    ..Record::default()
                });
            }
            let record = &mut sum.records[index];
            let sites = added.allocation_sites.iter().map(|site| AllocationSite {
                stack: stacks[site.stack.index()],
                block: first_block + site.block,
            });
            record.allocation_sites.extend(sites);
            for site in &added.call_sites {
                let stack = stacks[site.stack.index()];
                // Two calls in one input may have the same frames, and LLVM keeps both.
                if index == next_index {
                    self.calls.append(record, stack, &site.callees);
                } else {
                    self.calls.add(record, stack, &site.callees);
                }
            }
        }
    }

    pub fn finish(self) -> Option<HeapProfile> {
        self.sum
    }
}

/// The call sites that the sum has, by function and stack.
#[derive(Default)]
struct KnownCalls {
    /// Where the first such site is in its record.
    indexes: HashMap<(NameHash, StackId), usize>,
    callees: HashSet<(NameHash, StackId, NameHash)>,
}

impl KnownCalls {
    fn append(&mut self, record: &mut Record, stack: StackId, callees: &[NameHash]) {
        let (function, index) = (record.function, record.call_sites.len());
        self.indexes.entry((function, stack)).or_insert(index);
        (self.callees).extend(callees.iter().map(|&callee| (function, stack, callee)));
        let callees = callees.to_vec();
        record.call_sites.push(CallSite { stack, callees });
    }

    /// Gives a record whatever it lacks of a call site.
    fn add(&mut self, record: &mut Record, stack: StackId, callees: &[NameHash]) {
        let function = record.function;
        let Some(&index) = self.indexes.get(&(function, stack)) else {
            return self.append(record, stack, callees);
        };
        let is_new = |callee: &&NameHash| self.callees.insert((function, stack, **callee));
        let site = &mut record.call_sites[index];
        site.callees.extend(callees.iter().filter(is_new));
    }
}
