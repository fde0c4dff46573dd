//! Derives source counters from one thread's group counters, by the tables of option `share`.
//!
//! Only the tables whose group counters the thread touched are run. The others would give zeros.

use std::cell::Cell;
use std::ops::Range;

use instrlower_format::Malformed;
use instrlower_format::share::{self, Credit, GroupIndex, Table};
use instrlower_format::store::build::Header;

use super::clusters::Clusters;
use crate::ReadError;
use crate::bytes::WORD;
use crate::limits::StepBudget;
use crate::profile::Span;
use crate::raw::MAX_RAW_COUNT;

pub(super) const TABLES: &str = "tables of option `share`";

/// A group counter that is not 0.
#[derive(Clone, Copy)]
pub(super) struct Group {
    /// In the section of group counters.
    pub index: u64,
    pub count: u64,
}

pub(super) struct Tables {
    section: Vec<u8>,
    entries: Vec<Entry>,
    entries_by_group: Clusters,
    tables_from_counters: u64,
    counter_count: usize,
}

/// One function's table.
struct Entry {
    bytes: Span,
    /// From its first group counter to the last that it adds or subtracts.
    groups: Range<u64>,
}

impl Tables {
    /// `counter_count` is the number of words in the counter section.
    pub fn new(section: &[u8], header: &Header, counter_count: usize) -> Result<Self, ReadError> {
        let mut entries = Vec::new();
        let mut start = 0;
        for table in Table::all_in(section) {
            let entry = table.and_then(|table| {
                // A table ends with its program, which is a part of `section`.
                let end = table.program.as_ptr_range().end.addr() - section.as_ptr().addr();
                Ok(Entry {
                    bytes: Span::between(start, end),
                    groups: groups_of(table, header)?,
                })
            });
            let entry = entry.map_err(|Malformed| bad_table(start))?;
            start = entry.bytes.range().end;
            entries.push(entry);
        }
        Ok(Self {
            section: section.to_vec(),
            entries_by_group: Clusters::new(entries.iter().map(|entry| entry.groups.clone())),
            entries,
            tables_from_counters: header.tables_from_counters,
            counter_count,
        })
    }

    /// Calls `credit` with the index of a source counter and an amount, which is not 0, for all that
    /// one thread's `groups` stand for. They are by ascending index.
    pub fn derive(
        &self,
        mut groups: &[Group],
        budget: &StepBudget,
        mut credit: impl FnMut(usize, u64),
    ) -> Result<(), ReadError> {
        if let Some(Group { index, count }) = groups.iter().find(|it| it.count > MAX_RAW_COUNT) {
            let cause =
                format!("number {index} is {count}, and a raw count above 2^56 means corrupt data");
            return Err(ReadError::malformed("group counters", cause));
        }
        budget.earn(groups.len() as u64);
        let clusters = &self.entries_by_group;
        for cluster in clusters.find_all(groups.iter().map(|group| group.index)) {
            let end = clusters.positions(cluster).end;
            let own;
            (own, groups) = groups.split_at(groups.iter().take_while(|it| it.index < end).count());
            for &owner in clusters.owners(cluster) {
                let entry = &self.entries[owner as usize];
                let outcome = self.run(entry, own, budget, &mut credit);
                budget.check()?;
                outcome.map_err(|Malformed| bad_table(entry.bytes.start as usize))?;
            }
        }
        Ok(())
    }

    fn run(
        &self,
        entry: &Entry,
        groups: &[Group],
        budget: &StepBudget,
        credit: &mut impl FnMut(usize, u64),
    ) -> Result<(), Malformed> {
        let table = Table::all_in(&self.section[entry.bytes.range()]).next();
        let table = table.ok_or(Malformed)??;
        // Its offsets now count from its own start.
        let from_counters = (self.tables_from_counters).wrapping_add(entry.bytes.start.into());
        budget.spend(entry.bytes.len.into());
        let group = |GroupIndex(index)| {
            let index = entry.groups.start.saturating_add(index as u64);
            // One operation can ask for any number of group counters.
            if !budget.spend(1) || index >= entry.groups.end {
                return Err(Malformed);
            }
            let found = groups.binary_search_by_key(&index, |group| group.index);
            Ok(found.map_or(0, |position| groups[position].count))
        };
        share::run(table.program, group, |target: Credit, amount| {
            let array = word_index(table.array_offset(target.array)?, from_counters)?;
            let index = array.saturating_add(target.index as u64);
            if index >= self.counter_count as u64 {
                return Err(Malformed);
            }
            if amount != 0 {
                credit(index as usize, amount);
            }
            Ok(())
        })
    }
}

/// Finds the group counters that a table uses, by running it as if none of them were 0.
fn groups_of(table: Table, header: &Header) -> Result<Range<u64>, Malformed> {
    let count = Cell::new(0);
    let note = |GroupIndex(index)| {
        count.set(count.get().max(index as u64 + 1));
        Ok(1)
    };
    share::run(table.program, note, |_, _| Ok(()))?;
    if count.get() == 0 {
        return Ok(0..0);
    }
    let first = word_index(table.groups_offset(), header.tables_from_groups)?;
    let end = first.saturating_add(count.get());
    if end > header.groups_size / WORD as u64 {
        return Err(Malformed);
    }
    Ok(first..end)
}

/// The word that a table's `offset` leads to, in a section at this `distance` before its origin.
fn word_index(offset: isize, distance: u64) -> Result<u64, Malformed> {
    let position = distance.wrapping_add_signed(offset as i64);
    match position.is_multiple_of(WORD as u64) {
        true => Ok(position / WORD as u64),
        false => Err(Malformed),
    }
}

fn bad_table(offset: usize) -> ReadError {
    let cause = format!("the build's table at offset {offset} cannot be run on its counters");
    ReadError::malformed(TABLES, cause)
}
