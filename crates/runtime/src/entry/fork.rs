//! The handlers around `fork`. They hold the lock across it, and keep signals blocked until the
//! child has a file of its own.

use core::mem;
use core::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::gather;
use crate::image::stock;
use crate::os::signals::SignalSet;
use crate::os::{glibc, stack};
use crate::pool;
use crate::slab::{Lock, registry};

/// Written and read with the lock held.
static BLOCKED_BEFORE: AtomicU64 = AtomicU64::new(0);

pub fn register_handlers() {
    glibc::at_fork(before, in_parent, in_child);
}

extern "C" fn before() {
    let blocked = SignalSet::block_all();
    let lock = Lock::take();
    BLOCKED_BEFORE.store(blocked.0, Relaxed);
    // The parent may go on to `_exit`, as a daemon's does.
    match pool::current() {
        Some(pool) if registry::own().is_some_and(|own| own.in_memory(&lock).is_none()) => {
            gather::into_pool(&lock, pool);
        }
        None if stock::is_continuous() => gather::into_stock_counters(&lock),
        _ => {}
    }
    mem::forget(lock);
}

fn after(work: impl FnOnce(&Lock)) {
    let blocked = SignalSet(BLOCKED_BEFORE.load(Relaxed));
    // SAFETY: glibc has run `before` on this thread.
    work(&unsafe { Lock::resume() });
    blocked.restore();
}

extern "C" fn in_parent() {
    after(|_| {});
}

extern "C" fn in_child() {
    after(|lock| {
        stack::free_reserve_after_fork();
        match pool::current() {
            // SAFETY: a new child has one thread.
            Some(pool) => unsafe { pool.part_from_parent(lock) },
            // The stock counters are a file that the parent adds to as well.
            None if stock::is_continuous() => gather::discard_pending_in_memory(lock),
            None => {}
        }
        registry::reassign_after_fork();
    });
}
