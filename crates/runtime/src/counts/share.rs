//! Derives the source counters of option `share` from its group counters.
//!
//! The image's own group counters, in which no thread counts, hold the totals that the source
//! counters already include.

use core::sync::atomic::{AtomicU64, Ordering::Relaxed};

use instrlower_format::raw::WORD;
use instrlower_format::share::{self, Malformed, Table};

use crate::image::{IMAGE, Section};
use crate::os::memory::View;
use crate::os::report::die;

/// Runs `add`, which adds to the totals, and brings the source counters up to date with them.
///
/// A running thread's group counters can give slightly wrong counts. So all that the old totals gave
/// is taken back first, and such an error lasts only until the next update.
pub fn update_totals(add: impl FnOnce(View)) {
    let took_back = credit_totals(|counter, amount| add_to(counter, amount.wrapping_neg()));
    add(IMAGE.group_totals());
    credit_totals(add_to);
    if took_back {
        // If somebody zeroed the source counters in between, too much may have been taken back.
        credit_totals(|counter, _| {
            if counter.load(Relaxed).cast_signed() < 0 {
                counter.store(0, Relaxed);
            }
        });
    }
}

/// Adding 0 would still cost an atomic operation, and dirty the page.
fn add_to(counter: &AtomicU64, amount: u64) {
    if amount != 0 {
        counter.fetch_add(amount, Relaxed);
    }
}

/// For when the source counters are zeroed.
pub fn forget_totals() {
    for total in IMAGE.group_totals().words() {
        total.store(0, Relaxed);
    }
}

/// Adds what a copy of the group counters gives to a copy of the source counters.
pub fn add_derived(groups: View, counters: View) {
    derive(groups, counters, add_to);
}

fn credit_totals(credit: fn(&AtomicU64, u64)) -> bool {
    derive(IMAGE.group_totals(), IMAGE.stock_counters(), credit)
}

/// Calls `credit` with each source counter and what the groups give it. Tells whether any was not 0.
fn derive(groups: View, counters: View, credit: fn(&AtomicU64, u64)) -> bool {
    let totals = groups.words();
    if totals.iter().all(|total| total.load(Relaxed) == 0) {
        return false;
    }
    let mut tables = Table::all_in(IMAGE.share_tables());
    if tables
        .try_for_each(|table| run(table?, totals, counters.words(), credit))
        .is_err()
    {
        die(format_args!("a table of option `share` is damaged"));
    }
    true
}

fn run(
    table: Table,
    totals: &[AtomicU64],
    counters: &[AtomicU64],
    credit: fn(&AtomicU64, u64),
) -> Result<(), Malformed> {
    let tables = IMAGE.share_tables().as_ptr().addr();
    let index_in = |section: Section, offset: isize| {
        tables
            .wrapping_add_signed(offset)
            .wrapping_sub(section.start)
            / WORD
    };
    let first_group = index_in(IMAGE.group_counters, table.groups_offset());
    share::run(
        table.program,
        |group| {
            Ok(totals
                .get(first_group + group.0)
                .ok_or(Malformed)?
                .load(Relaxed))
        },
        |target, amount| {
            let array = index_in(IMAGE.counters, table.array_offset(target.array)?);
            credit(counters.get(array + target.index).ok_or(Malformed)?, amount);
            Ok(())
        },
    )
}
