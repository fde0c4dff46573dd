//! Start-up and `exit`.
//!
//! The stock runtime writes from an exit handler, and destructors can run after that. So the order
//! at the end, without a pool, is:
//!
//! 1. `before_stock_write` adds the slabs up;
//! 2. the stock runtime writes, and `after_stock_write` clears what it wrote;
//! 3. `finish`, after every destructor, appends or merges a second profile if any more was counted.

use super::{api, claim, fork, gather, unload};
use crate::counts::Counts;
use crate::image::{IMAGE, elf, stock};
use crate::os::glibc::{self, at_exit, keeping_errno};
use crate::pool::{self, pattern};
use crate::slab::locked;

pub extern "C" fn start() {
    keeping_errno(|| {
        unload::start();
        // Claiming now gets a file before the program can drop privileges or use up descriptors.
        claim::claim_slab();
        let pattern = stock::initial_pattern();
        if locked(|_| pool::start(pattern)).is_some() || pattern::is_continuous(pattern) {
            api::go_continuous(pattern);
        }

        // Exit handlers run in reverse order.
        at_exit(after_stock_write);
        if pool::current().is_none() && IMAGE.writes_at_exit() {
            stock::register_write_at_exit();
        }
        at_exit(before_stock_write);
        fork::register_handlers();
    });
}

fn stock_writes_at_exit() -> bool {
    IMAGE.writes_at_exit() && stock::is_willing_to_write()
}

extern "C" fn before_stock_write() {
    if stock_writes_at_exit() {
        stock::choose_file_if_none();
        locked(gather::into_stock_counters);
    }
}

extern "C" fn after_stock_write() {
    if stock_writes_at_exit() {
        gather::reset_stock_counters();
    }
}

pub extern "C" fn after_destructors() {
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
    if let Some(pool) = pool::current() {
        return locked(|lock| gather::into_pool_at_exit(lock, pool));
    }
    locked(gather::into_stock_counters);
    if stock_writes_at_exit() && !Counts::stock().is_blank() {
        stock::write_file();
        gather::reset_stock_counters();
    }
}
