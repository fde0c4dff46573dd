//! Moves counts to where they will be saved, and takes them back.
//!
//! ```text
//! slabs in memory  ->  the stock counters  ->  the stock writer, or under %c a pool file
//! ```

use super::claim;
use crate::counts::{Counts, Ledger, WindowLayout, share};
use crate::image::{IMAGE, stock};
use crate::os::Result;
use crate::os::memory::Mapping;
use crate::pool::{self, Pool};
use crate::slab::{FileSlab, Lock, MemorySlab, Slab, registry};

fn slabs_in_memory(lock: &Lock) -> impl Iterator<Item = MemorySlab> {
    registry::entries().filter_map(|entry| entry.in_memory(lock))
}

pub fn into_stock_counters(lock: &Lock) {
    slabs_in_memory(lock).for_each(|slab| slab.move_pending_to(Counts::stock()));
    if IMAGE.uses_share() {
        share::update_totals(|totals| {
            slabs_in_memory(lock).for_each(|slab| slab.move_pending_groups_to(totals));
        });
    }
}

/// Saves whatever is only in memory, in a file that no other thread is counting in.
/// Returns whether there was such a file.
pub fn into_pool(lock: &Lock, pool: &Pool) -> bool {
    claim::claim_slab();
    into_stock_counters(lock);
    let save = |file: &FileSlab| file.add(pool.stock_ledger());
    let is_in_own_file = registry::own().is_some_and(|own| {
        pool.move_to_file(lock, own);
        own.with_file(lock, save)
    });
    is_in_own_file || registry::with_abandoned_file(lock, save)
}

/// The same at exit, when a running thread's file will do.
pub fn into_pool_at_exit(lock: &Lock, pool: &Pool) {
    if !into_pool(lock, pool) {
        let save = |file: &FileSlab| file.add_while_busy(pool.stock_ledger());
        registry::entries().any(|entry| entry.with_file(lock, save));
    }
}

/// What this process has counted, without what its files held when it claimed them.
/// The result is laid out like a window.
pub fn process_total(lock: &Lock, pool: &Pool) -> Result<Mapping> {
    into_stock_counters(lock);
    let layout = WindowLayout::of_image();
    let total = Mapping::zeroed(layout.len())?;
    layout.counts(total.view()).initialise();
    // Adding moves a baseline, so it is given a copy.
    let copy = Mapping::zeroed(layout.len())?;
    let add = |live| {
        let baseline = layout.counts(copy.view());
        // A flag that an earlier process set cannot tell whether this one would have too.
        baseline.keep_only_sums();
        Ledger { live, baseline }.move_pending_to(layout.counts(total.view()));
    };
    (layout.counted_words(copy.view()))
        .copy_changes_from(layout.counted_words(pool.stock_baseline()));
    add(Counts::stock());
    for entry in registry::entries() {
        if let Slab::File(file) = &*entry.slab(lock) {
            file.copy_snapshot_to(copy.view());
            add(file.live());
        }
    }
    Ok(total)
}

pub fn reset(lock: &Lock) {
    slabs_in_memory(lock).for_each(|slab| slab.discard_pending());
    for entry in registry::entries() {
        entry.with_file(lock, FileSlab::restore);
    }
    reset_stock_counters();
    if let Some(pool) = pool::current() {
        pool.stock_ledger().discard_pending();
    }
}

/// Counts that are still only in slabs stay pending.
pub fn reset_stock_counters() {
    share::forget_totals();
    stock::reset_counters();
}
