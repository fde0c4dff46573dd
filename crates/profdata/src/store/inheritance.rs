//! Which of its parent's counts a forked child repeats.

use foldhash::{HashMap, HashSet};
use instrlower_format::store::run::DETACHED;

use super::blocks::{Block, Listing, Process};
use super::decoder::Decoder;
use super::window::Entry;
use crate::ReadError;

pub(super) struct Heirs<'a> {
    listing: &'a Listing,
    /// For each process that has died without saving, the daemon that goes on in its place, if any.
    successors: HashMap<u64, u64>,
}

impl<'a> Heirs<'a> {
    pub fn new(listing: &'a Listing) -> Self {
        let has_died = |number| (listing.processes.get(&number)).is_some_and(|it| !it.has_saved());
        let successors = (listing.processes.iter())
            .filter(|(_, child)| child.has_state(DETACHED))
            .map(|(&number, child)| (child.detail().parent, number))
            .filter(|&(parent, number)| parent < number && has_died(parent))
            .collect();
        Self {
            listing,
            successors,
        }
    }

    /// Many children only run another program. So unless a process has saved or has a successor, it
    /// repeats its parent's counts only in the functions where its own would be unbalanced without them.
    ///
    /// A successor's parent never left the functions in which it counted nothing after the fork. Its
    /// counts in those are the ones that the successor goes on from, and so they are not repeated.
    pub fn visit_inherited(
        &self,
        process: &Process,
        decoder: &mut Decoder,
        mut visit: impl FnMut(Entry),
    ) -> Result<(), ReadError> {
        let Some(inheritance) = process.inheritance() else {
            return Ok(());
        };
        let (number, parent) = (process.own.fields.process, process.detail().parent);
        let records = &decoder.build.records_by_counter;
        // A function must be in each of these lists.
        let mut lists = Vec::new();
        if !process.has_saved() && !self.successors.contains_key(&number) {
            let own = process.windows().map(|block| (block, 1));
            let counted = records.find_all(unbalanced_counters(own, decoder)?);
            if counted.is_empty() {
                return Ok(());
            }
            lists.push(counted);
        }
        if self.successors.get(&parent) == Some(&number) {
            let parent = &self.listing.processes[&parent];
            let gains = parent.windows().chain(parent.inheritance());
            let since_fork = gains.map(|block| (block, 1)).chain([(inheritance, -1)]);
            lists.push(records.find_all(unbalanced_counters(since_fork, decoder)?));
        }
        let is_inherited = |index: usize| {
            lists.iter().all(|functions| {
                (records.find(index as u64)).is_some_and(|it| functions.binary_search(&it).is_ok())
            })
        };
        let repeats = decoder.build.repeats();
        decoder.window(inheritance, |entry| {
            if let Entry::Sum { index, count } = entry
                && is_inherited(index)
            {
                (repeats.targets(index)).for_each(|index| visit(Entry::Sum { index, count }));
            }
        })
    }
}

/// The counters that are not 0 when some windows are added up, each with its sign.
fn unbalanced_counters<'a>(
    windows: impl Iterator<Item = (&'a Block, i128)>,
    decoder: &mut Decoder,
) -> Result<HashSet<u64>, ReadError> {
    let mut sums = HashMap::<u64, i128>::default();
    for (block, sign) in windows {
        decoder.window(block, |entry| {
            if let Entry::Sum { index, count } = entry {
                *sums.entry(index as u64).or_default() += sign * i128::from(count);
            }
        })?;
    }
    sums.retain(|_, sum| *sum != 0);
    Ok(sums.into_keys().collect())
}
