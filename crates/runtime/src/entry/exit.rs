//! The order at exit.
//!
//! The stock runtime writes from an exit handler that its constructor registers. That runs after the
//! handlers of `main`, but before the destructors of static objects, which may count, or end the
//! process. So without a pool:
//!
//! 1. `before_stock_write`, the handler just before the stock one, adds the slabs up;
//! 2. the stock runtime writes;
//! 3. `after_stock_write`, the image's last handler, clears what was written;
//! 4. `finish`, after every destructor, appends or merges a second profile if any more was counted.

use core::ffi::c_int;
use core::ptr;
use core::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::{destination, gather, unload};
use crate::counts::Counts;
use crate::image::{IMAGE, elf, stock};
use crate::os::glibc::{self, at_exit, keeping_errno};
use crate::pool;
use crate::slab::locked;

/// Whether the stock runtime's exit handler is registered, and so precedes `after_stock_write`.
static STOCK_WRITES: AtomicBool = AtomicBool::new(false);

/// Exit handlers run in reverse order, so this must precede all other constructors.
pub fn start() {
    at_exit(after_stock_write);
}

pub fn after_constructors() {
    if IMAGE.writes_at_exit() && !stock::is_continuous() {
        register_write();
    } else {
        at_exit(before_stock_write);
    }
}

/// The stock runtime registers its handler only the first time that it is asked.
pub fn register_write() -> c_int {
    let status = stock::register_write_at_exit();
    STOCK_WRITES.store(true, Relaxed);
    if at_exit(before_stock_write) {
        status
    } else {
        -1
    }
}

fn save_what_is_in_memory() {
    locked(|lock| match pool::current() {
        Some(pool) => gather::into_pool_at_exit(lock, pool),
        None => gather::into_stock_counters(lock),
    });
}

extern "C" fn before_stock_write() {
    if IMAGE.writes_at_exit() && stock::is_willing_to_write() {
        stock::choose_file_if_none();
    }
    save_what_is_in_memory();
}

extern "C" fn after_stock_write() {
    if STOCK_WRITES.load(Relaxed) && stock::is_willing_to_write() {
        gather::reset_stock_counters();
    }
}

pub extern "C" fn after_destructors() {
    if !stock::is_linked() {
        return;
    }
    // The libraries' destructors are yet to run, and may call into the executable. A handler that is
    // registered now runs after them.
    // SAFETY: an executable is never unloaded.
    if elf::is_executable() && unsafe { glibc::at_process_exit(finish) } {
        return;
    }
    keeping_errno(|| {
        finish();
        unload::finish();
    });
}

extern "C" fn finish() {
    save_what_is_in_memory();
    let may_write = match STOCK_WRITES.load(Relaxed) {
        // Timestamps cannot be merged, and a destructor may have closed the program's `FILE`.
        true => !Counts::have_timestamps() && !destination::is_file_object(),
        // A constructor has called `exit`.
        false => IMAGE.writes_at_exit(),
    };
    if may_write && stock::is_willing_to_write() && !Counts::stock().is_blank() {
        stock::choose_file_if_none();
        // SAFETY: null is no file. Code that was built without `threads` may have given one unseen.
        unsafe { stock::set_file_object(ptr::null_mut(), 0) };
        stock::write_file();
        gather::reset_stock_counters();
    }
}
