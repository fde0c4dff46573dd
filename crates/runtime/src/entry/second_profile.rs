//! What is counted after the stock runtime's write at exit, which that runtime would drop.
//!
//! A destructor may read or write the stock counters, and must find all of their counts there. So they
//! stay as they are, and a baseline says how much of them is in the first profile.

use core::cell::Cell;
use core::ptr;

use super::{destination, gather};
use crate::counts::{Counts, Ledger, WindowLayout};
use crate::image::stock;
use crate::os::Result;
use crate::os::memory::Mapping;
use crate::os::report::Warning;
use crate::slab::{Lock, locked};

/// A write that a second profile may follow.
struct FirstWrite {
    /// Laid out like a window.
    baseline: Mapping,
    /// The exiting thread, until the baseline has been taken. No handler of ours directly follows the
    /// write, but that thread runs nothing of the program's before it.
    writer: Option<usize>,
}

struct Shared(Cell<Option<FirstWrite>>);

// SAFETY: the cell is used only with the lock.
unsafe impl Sync for Shared {}

fn first_write(_: &Lock) -> &Cell<Option<FirstWrite>> {
    static FIRST_WRITE: Shared = Shared(Cell::new(None));
    &FIRST_WRITE.0
}

/// Does nothing unless the exit has got as far as the write.
fn update(change: impl FnOnce(&mut FirstWrite, &Lock)) {
    locked(|lock| {
        if let Some(mut first) = first_write(lock).take() {
            change(&mut first, lock);
            first_write(lock).set(Some(first));
        }
    });
}

impl FirstWrite {
    fn take_baseline(&mut self, lock: &Lock) {
        counts_in(&self.baseline).copy_from(Counts::stock());
        self.writer.take_if(|writer| *writer == lock.holder());
    }
}

fn counts_in(window: &Mapping) -> Counts<'_> {
    WindowLayout::of_image().counts(window.view())
}

fn blank_window() -> Result<Mapping> {
    let window = Mapping::zeroed(WindowLayout::of_image().len())?;
    counts_in(&window).initialise();
    Ok(window)
}

/// Timestamps cannot be merged, and a destructor may have closed the program's `FILE`.
fn is_possible() -> bool {
    stock::is_willing_to_write() && !Counts::have_timestamps() && !destination::is_file_object()
}

/// The stock runtime's exit handler is about to run on this thread.
pub fn before_first_write() {
    if !is_possible() {
        return;
    }
    match blank_window() {
        Ok(baseline) => locked(|lock| {
            let writer = Some(lock.holder());
            first_write(lock).set(Some(FirstWrite { baseline, writer }));
        }),
        Err(error) => warn(format_args!("{error}"), error.cure()),
    }
}

pub fn after_first_write() {
    update(|first, lock| {
        if first.writer.take().is_some() {
            first.take_baseline(lock);
        }
    });
}

/// The program is about to add to the stock counters, perhaps from the destructor of a static object.
pub fn before_gather() {
    update(|first, lock| {
        if first.writer == Some(lock.holder()) {
            first.take_baseline(lock);
        }
    });
}

/// The program has had the stock counters written or reset, so nothing in them is pending.
pub fn after_write_or_reset() {
    update(FirstWrite::take_baseline);
}

/// Appends or merges what the stock counters have gained, if anything.
pub fn write() {
    let first = locked(|lock| first_write(lock).take());
    if let Some(first) = first.filter(|_| is_possible())
        && let Err(error) = write_gain(&first)
    {
        warn(format_args!("{error}"), error.cure());
    }
}

fn write_gain(first: &FirstWrite) -> Result<()> {
    let (live, baseline, gain) = (Counts::stock(), counts_in(&first.baseline), blank_window()?);
    Ledger { live, baseline }.move_pending_to(counts_in(&gain));
    if counts_in(&gain).is_blank() {
        return Ok(());
    }
    // This also clears the value profiles, which have no baseline.
    gather::reset_stock_counters();
    live.copy_from(counts_in(&gain));
    // SAFETY: null is no file. Code that was built without `threads` may have given one unseen.
    unsafe { stock::set_file_object(ptr::null_mut(), 0) };
    stock::write_file();
    // The baseline has caught up, and another image's destructor may yet ask for the counts.
    live.copy_from(baseline);
    Ok(())
}

fn warn(reason: core::fmt::Arguments, cure: &str) {
    static WARNING: Warning = Warning::new();
    let consequence = "the profile lacks what destructors counted";
    WARNING.give(b"", format_args!("{reason}; {consequence}; {cure}"));
}
