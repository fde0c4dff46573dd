//! Moves counts to where they will be saved, and takes them back.
//!
//! ```text
//! slabs in memory  ->  the stock counters  ->  the stock writer, or a file of the pool
//! ```

use core::cell::Cell;
use core::sync::atomic::Ordering::Relaxed;

use super::claim;
use crate::counts::{Counts, Ledger, WindowLayout, share};
use crate::image::stock;
use crate::os::memory::{Mapping, View};
use crate::os::report::Warning;
use crate::os::signals::with_signals_blocked;
use crate::os::{Result, glibc};
use crate::pool::{self, Pool};
use crate::slab::{FileSlab, Lock, MemorySlab, Slab, biases, locked, registry};
use crate::store::Store;

fn slabs_in_memory(lock: &Lock) -> impl Iterator<Item = MemorySlab> {
    registry::entries().filter_map(|entry| entry.in_memory(lock))
}

/// Takes the lock for a gather or a reset. Without a pool a child keeps its parent's counts, so no fork
/// may copy them while they are half moved.
pub fn locked_against_forks(work: impl FnOnce(&Lock)) {
    biases::allocate();
    match pool::current() {
        Some(_) => locked(work),
        None => with_signals_blocked(|| glibc::delaying_forks(|| locked(work))),
    }
}

pub fn into_stock_counters(lock: &Lock) {
    MemorySlab::gather(|| slabs_in_memory(lock));
}

/// Saves whatever is only in memory, in a file that no other thread is counting in.
/// Returns whether there was such a file, with room.
pub fn into_pool(lock: &Lock, pool: &Pool) -> bool {
    claim::claim_slab();
    into_stock_counters(lock);
    let had_room = Cell::new(true);
    let save = |file: &mut FileSlab| {
        let outcome = pool.save_stock(file, FileSlab::add);
        had_room.set(outcome.is_some());
        outcome.unwrap_or(Ok(()))
    };
    let is_in_own_file = registry::own().is_some_and(|own| {
        pool.move_to_file(lock, own);
        own.with_file(lock, save)
    });
    (is_in_own_file || registry::with_abandoned_file(lock, save)) && had_room.get()
}

/// The same at exit, when a running thread's file will do.
pub fn into_pool_at_exit(lock: &Lock, pool: &Pool) {
    if !into_pool(lock, pool) {
        let save = |file: &mut FileSlab| {
            pool.save_stock(file, FileSlab::add_while_busy)
                .unwrap_or(Ok(()))
        };
        registry::entries().any(|entry| entry.with_file(lock, save));
    }
    pool.store().inspect(|store| store.begin_exit(lock));
}

/// Puts all that has been counted so far in files, and beyond the reach of a reset.
pub fn write_to_pool(lock: &Lock, pool: &Pool) -> bool {
    let is_saved = into_pool(lock, pool) & pool.store().is_none_or(|store| store.write(lock));
    for entry in registry::entries() {
        entry.with_file(lock, FileSlab::mark_as_written);
    }
    is_saved
}

/// Adds what `live` has gained over `baseline`, a window that is spoilt by it.
fn add_gain(live: Counts, baseline: View, total: Counts) {
    let baseline = WindowLayout::of_image().counts(baseline);
    // A flag that an earlier process set cannot tell whether this one would have too.
    baseline.keep_only_sums();
    Ledger { live, baseline }.move_pending_to(total);
}

/// Adds what this process has counted in files, without what they held when it claimed them.
pub fn add_files_to(lock: &Lock, total: Counts) -> Result<()> {
    let layout = WindowLayout::of_image();
    let snapshot = Mapping::zeroed(layout.len())?;
    for entry in registry::entries() {
        if let Slab::File(file) = &*entry.slab(lock) {
            file.copy_snapshot_to(snapshot.view());
            add_gain(file.live(), snapshot.view(), total);
            let [live, gain] = [file.window(), snapshot.view()].map(|window| layout.groups(window));
            for (live, gain) in live.words().iter().zip(gain.words()) {
                gain.store(live.load(Relaxed).wrapping_sub(gain.load(Relaxed)), Relaxed);
            }
            share::add_derived(gain, total.counters);
        }
    }
    Ok(())
}

/// All that this process has counted, laid out like a window.
pub fn process_total(lock: &Lock, pool: &Pool) -> Result<Mapping> {
    into_stock_counters(lock);
    let layout = WindowLayout::of_image();
    let (total, baseline) = (
        Mapping::zeroed(layout.len())?,
        Mapping::zeroed(layout.len())?,
    );
    let counts = layout.counts(total.view());
    counts.initialise();
    (layout.counted_words(baseline.view()))
        .copy_changes_from(layout.counted_words(pool.stock_baseline()));
    add_gain(Counts::stock(), baseline.view(), counts);
    add_files_to(lock, counts)?;
    Ok(total)
}

/// Makes every thread count in blank memory. What was counted in files stays there.
pub fn leave_files(lock: &Lock) {
    static WARNING: Warning = Warning::new();
    for entry in registry::entries().filter(|entry| entry.in_memory(lock).is_none()) {
        if let Err(error) = entry.clear(lock) {
            let consequence = "a thread's counts go on into the old pool, and not the new profile";
            let cure = error.cure();
            WARNING.give(
                b"",
                format_args!("cannot leave a file: {error}; {consequence}; {cure}"),
            );
        }
    }
}

pub fn discard_pending_in_memory(lock: &Lock) {
    slabs_in_memory(lock).for_each(|slab| slab.discard_pending());
}

pub fn reset(lock: &Lock) {
    // LLVM has written its profile by now, so a destructor's reset takes nothing back.
    if let Some(pool) = pool::current()
        && pool.store().is_some_and(Store::is_exiting)
    {
        write_to_pool(lock, pool);
    }
    discard_pending_in_memory(lock);
    for entry in registry::entries() {
        entry.with_file(lock, FileSlab::reset);
    }
    pool::store().inspect(|store| store.reset(lock));
    reset_stock_counters();
}

/// Counts that are still only in slabs stay pending.
pub fn reset_stock_counters() {
    share::forget_totals();
    stock::reset_counters();
    if let Some(pool) = pool::current() {
        pool.stock_ledger().discard_pending();
    }
}
