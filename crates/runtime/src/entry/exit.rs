//! The order at exit.
//!
//! The stock runtime writes from an exit handler that its constructor registers. That runs after the
//! handlers of `main`, but before the destructors of static objects, which may count, or end the
//! process. So without a pool, and numbered as in docs/runtime.md:
//!
//! 1. the exit handlers of `main` run;
//! 2. `before_stock_write`, the handler just before the stock one, adds the slabs up;
//! 3. the stock runtime writes;
//! 4. the destructors of static objects run;
//! 5. `after_stock_write`, the image's last handler, notes what was written;
//! 6. `finish`, after every destructor, appends or merges a second profile if any more was counted.

use core::ffi::c_int;
use core::ptr;
use core::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::{fork, gather, second_profile, switch, unload};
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
        at_exit(before_static_destructors);
    }
}

/// The stock runtime registers its handler only the first time that it is asked, and so do we.
pub fn register_write() -> c_int {
    let status = stock::register_write_at_exit();
    if STOCK_WRITES.swap(true, Relaxed) || at_exit(before_stock_write) {
        status
    } else {
        -1
    }
}

/// Stands in for `before_stock_write` where the stock runtime is not known to write.
extern "C" fn before_static_destructors() {
    if pool::current().is_some() || !STOCK_WRITES.load(Relaxed) {
        before_stock_write();
    }
}

fn save_what_is_in_memory() {
    gather::locked_against_forks(|lock| match pool::current() {
        Some(pool) => gather::into_pool_at_exit(lock, pool),
        None => gather::into_stock_counters(lock),
    });
}

extern "C" fn before_stock_write() {
    if IMAGE.writes_at_exit() && stock::is_willing_to_write() {
        stock::choose_file_if_none();
    }
    save_what_is_in_memory();
    if STOCK_WRITES.load(Relaxed) {
        second_profile::before_first_write();
    }
}

extern "C" fn after_stock_write() {
    second_profile::after_first_write();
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
        fork::leave_relay();
        finish();
        if unload::is_under_way() {
            unload::finish();
        }
    });
}

extern "C" fn finish() {
    save_what_is_in_memory();
    if let Some(store) = pool::store() {
        switch::unsubscribe();
        let is_last_code = elf::is_executable() || unload::is_under_way();
        locked(|lock| store.finish(lock, is_last_code));
    } else if STOCK_WRITES.load(Relaxed) {
        second_profile::write();
    } else if IMAGE.writes_at_exit() && stock::is_willing_to_write() && !Counts::stock().is_blank()
    {
        // A constructor has called `exit`.
        stock::choose_file_if_none();
        // SAFETY: null is no file. A destructor may have closed one that the program gave.
        unsafe { stock::set_file_object(ptr::null_mut(), 0) };
        stock::write_file();
    }
}
