//! What is counted after the stock runtime's write at exit, which that runtime would drop.
//!
//! A destructor may read or write the stock counters, and must find all of their counts there. So they
//! stay as they are, and a baseline says how much of them is in the first profile.
//!
//! The second profile must cost nothing that LLVM's lowering would have saved. So it goes only to the file
//! that has the first, and is taken out again if it does not fit.

use core::cell::Cell;
use core::ffi::CStr;
use core::{fmt, ptr};

use super::{destination, gather};
use crate::counts::{Counts, Ledger, WindowLayout};
use crate::image::stock;
use crate::os::file::Status;
use crate::os::memory::Mapping;
use crate::os::report::Warning;
use crate::os::{Errno, Result, glibc, path};
use crate::slab::{Lock, locked};

/// A write that a second profile may follow.
struct FirstWrite {
    place: Place,
    /// Laid out like a window.
    baseline: Mapping,
    /// The exiting thread, until the baseline has been taken. No handler of ours directly follows the
    /// write, but that thread runs nothing of the program's before it.
    writer: Option<usize>,
}

/// Where a file's name leads. The file itself may not exist before the write.
#[derive(PartialEq)]
struct Place {
    origin: Result<(u64, u64)>,
    name_hash: u64,
}

impl Place {
    fn of(name: &CStr) -> Self {
        let name = name.to_bytes();
        let mix = |hash: u64, &byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
        Self {
            origin: path::origin(name),
            name_hash: name.iter().fold(0, mix),
        }
    }
}

struct Shared(Cell<Option<FirstWrite>>);

// SAFETY: the cell is used only with the lock.
unsafe impl Sync for Shared {}

fn first_write(_: &Lock) -> &Cell<Option<FirstWrite>> {
    static FIRST_WRITE: Shared = Shared(Cell::new(None));
    &FIRST_WRITE.0
}

/// Does nothing, and returns false, unless the exit has got as far as the write.
fn update(change: impl FnOnce(&mut FirstWrite, &Lock)) -> bool {
    locked(|lock| {
        let Some(mut first) = first_write(lock).take() else {
            return false;
        };
        change(&mut first, lock);
        first_write(lock).set(Some(first));
        true
    })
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
    let place = stock::with_file_name(Place::of);
    match blank_window() {
        Ok(baseline) => locked(|lock| {
            let writer = Some(lock.holder());
            first_write(lock).set(Some(FirstWrite {
                place,
                baseline,
                writer,
            }));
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

pub fn after_reset() {
    update(FirstWrite::take_baseline);
}

/// A write that a destructor has asked for takes the place of the first.
pub fn after_write() {
    if update(FirstWrite::take_baseline) {
        let place = stock::with_file_name(Place::of);
        update(|first, _| first.place = place);
    }
}

/// Appends or merges what the stock counters have gained, if anything.
pub fn write() {
    let first = locked(|lock| first_write(lock).take());
    if let Some(first) = first.filter(|_| is_possible())
        && let Err(error) = stock::with_file_name(|name| write_gain(&first, name))
    {
        warn(format_args!("{error}"), error.cure());
    }
}

fn write_gain(first: &FirstWrite, name: &CStr) -> Result<()> {
    let (live, baseline, gain) = (Counts::stock(), counts_in(&first.baseline), blank_window()?);
    Ledger { live, baseline }.move_pending_to(counts_in(&gain));
    if counts_in(&gain).is_blank() {
        return Ok(());
    }
    if Place::of(name) != first.place {
        let reason = format_args!("a destructor has changed the directory or the profile's name");
        warn(reason, "leave both as they are, or use an absolute path");
        return Ok(());
    }
    let size = match Status::of_target(name) {
        Ok(status) if status.is_file => status.size,
        // There is no first profile to add to, or it went to a pipe whose reader may have left.
        Ok(_) | Err(Errno::NO_ENTRY) => return Ok(()),
        Err(error) => return Err(error),
    };

    // This also clears the value profiles, which have no baseline.
    gather::reset_stock_counters();
    live.copy_from(counts_in(&gain));
    // SAFETY: null is no file. Code that was built without `threads` may have given one unseen.
    unsafe { stock::set_file_object(ptr::null_mut(), 0) };
    let outcome = glibc::checking_writes(|| stock::write_file() == 0);
    // The baseline has caught up, and another image's destructor may yet ask for the counts.
    live.copy_from(baseline);
    // Half a profile would make the whole file unreadable.
    if outcome.is_err_and(Errno::may_cut_short) && Status::of_target(name)?.size > size {
        path::truncate(name, size)?;
    }
    outcome
}

fn warn(reason: fmt::Arguments, cure: &str) {
    static WARNING: Warning = Warning::new();
    let consequence = "the profile lacks what destructors counted";
    WARNING.give(b"", format_args!("{reason}; {consequence}; {cure}"));
}
