//! Adds the group counters of option `share` back into the source counters.
//!
//! The image's own group counters, in which no thread counts, hold the totals that the source
//! counters already include. The plugin's `share/table.rs` describes the tables.

use core::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::image::IMAGE;
use crate::share_program::{self, take_number};

/// Runs `add`, which adds to the totals, and brings the source counters up to date with them.
///
/// What the old totals gave is taken back first. So an error made by reading a running thread does
/// not outlast the next reading.
pub fn update_totals(add: impl FnOnce(&[AtomicU64])) {
    let took_back = credit_totals(|counter, amount| _ = counter.fetch_sub(amount, Relaxed));
    add(IMAGE.group_totals().words());
    credit_totals(|counter, amount| _ = counter.fetch_add(amount, Relaxed));
    if took_back {
        // If the counters were zeroed since such an error, taking it back has left too little.
        credit_totals(|counter, _| {
            if counter.load(Relaxed).cast_signed() < 0 {
                counter.store(0, Relaxed);
            }
        });
    }
}

/// For when the source counters are zeroed.
pub fn forget_totals() {
    for total in IMAGE.group_totals().words() {
        total.store(0, Relaxed);
    }
}

/// Tells whether there were any totals.
fn credit_totals(credit: fn(&AtomicU64, u64)) -> bool {
    let totals = IMAGE.group_totals().words();
    if totals.iter().all(|total| total.load(Relaxed) == 0) {
        return false;
    }
    let counters = IMAGE.stock_counters().words();
    let mut tables = IMAGE.share_tables();
    while let Some(table) = Table::take(&mut tables) {
        let first_group = (table.address(0) - IMAGE.groups.start) / size_of::<u64>();
        let group = |index: usize| totals[first_group + index].load(Relaxed);
        share_program::run(table.program, group, |target, amount| {
            let array = table.address(1 + target.array) - IMAGE.counters.start;
            credit(&counters[array / size_of::<u64>() + target.index], amount);
        });
    }
    true
}

struct Table {
    start: usize,
    offsets: &'static [[u8; 4]],
    program: &'static [u8],
}

impl Table {
    fn take(tables: &mut &'static [u8]) -> Option<Self> {
        let start = tables.as_ptr().addr();
        let (arrays, length) = (take_number(tables)?, take_number(tables)?);
        Some(Self {
            start,
            offsets: tables.split_off(..4 * (1 + arrays))?.as_chunks().0,
            program: tables.split_off(..length)?,
        })
    }

    fn address(&self, position: usize) -> usize {
        let offset = i32::from_le_bytes(self.offsets[position]);
        self.start.wrapping_add_signed(offset as isize)
    }
}
