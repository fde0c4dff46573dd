//! Moves counts to where they will be saved, and takes them back.
//!
//! ```text
//! slabs in memory  ->  the stock counters  ->  the stock writer, or under %c a pool file
//! ```

use crate::counts::{Counts, Ledger, copy_changes};
use crate::image::IMAGE;
use crate::lock::Lock;
use crate::memory::Mapping;
use crate::pool::{self, Pool};
use crate::registry;
use crate::slab::{Layout, Slab};
use crate::sys::Result;
use crate::{claim, share, stock};

fn slabs_in_memory() -> impl Iterator<Item = &'static Slab> {
    registry::slabs().filter(|slab| !slab.is_file())
}

pub fn into_stock_counters(lock: &Lock) {
    slabs_in_memory().for_each(|slab| empty_into_stock_counters(lock, slab));
    if !IMAGE.groups.is_empty() {
        share::update_totals(|totals| {
            slabs_in_memory().for_each(|slab| slab.move_pending_groups_to(totals));
        });
    }
}

fn empty_into_stock_counters(_: &Lock, slab: &Slab) {
    slab.ledger().move_pending_to(Counts::stock());
}

/// Tries to turn the calling thread's slab from memory into a pool file, keeping its counts.
pub fn move_to_file(lock: &Lock, pool: &Pool, slab: &Slab) {
    empty_into_stock_counters(lock, slab);
    if slab.start_afresh().is_ok() && pool.give_file_to(slab) {
        pool.stock_ledger().move_pending_to(slab.live());
    }
}

/// Saves whatever is only in memory, in a file that no other thread is counting in.
/// Returns whether there was such a file.
pub fn into_pool(lock: &Lock, pool: &Pool) -> bool {
    claim::claim_slab();
    into_stock_counters(lock);
    let save_in = |slab: &Slab| pool.stock_ledger().move_pending_to(slab.live());
    if let Some(own) = registry::own_slab() {
        if !own.is_file() {
            move_to_file(lock, pool, own);
        }
        if own.is_file() {
            save_in(own);
            return true;
        }
    }
    registry::with_abandoned_file(save_in)
}

/// The same at exit, when a running thread's file will do.
pub fn into_pool_at_exit(lock: &Lock, pool: &Pool) {
    if !into_pool(lock, pool)
        && let Some(slab) = registry::slabs().find(|slab| slab.is_file())
    {
        slab.add_to_busy_file(pool.stock_ledger());
    }
}

/// What this process has counted, without what its files held when it claimed them.
/// The result is laid out like a slab's window.
pub fn process_total(lock: &Lock, pool: &Pool) -> Result<Mapping> {
    into_stock_counters(lock);
    let layout = Layout::of_image();
    let total = Mapping::zeroed(layout.window_len())?;
    layout.counts(total.region()).make_blank();
    // Adding moves a baseline, so it is given a copy.
    let copy = Mapping::zeroed(layout.window_len())?;
    let add = |live| {
        let baseline = layout.counts(copy.region());
        // A flag that an earlier process set cannot tell whether this one would have too.
        baseline.keep_only_sums();
        Ledger { live, baseline }.move_pending_to(layout.counts(total.region()));
    };
    copy_changes(
        layout.used(pool.stock_baseline()),
        layout.used(copy.region()),
    );
    add(Counts::stock());
    for slab in registry::slabs().filter(|slab| slab.is_file()) {
        slab.copy_claimed_contents(copy.region());
        add(slab.live());
    }
    Ok(total)
}

pub fn reset(_: &Lock) {
    for slab in registry::slabs() {
        if slab.is_file() {
            slab.restore_file();
        } else {
            slab.ledger().discard_pending();
            slab.discard_pending_groups();
        }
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
