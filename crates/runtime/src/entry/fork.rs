//! The handlers around `fork`.
//!
//! Nothing is held from one handler to the next, neither the lock nor a signal mask: the program's own
//! handlers run in between, and may wait for other threads or set the mask. The child instead repairs
//! whatever another thread was doing.

use super::{gather, unload};
use crate::image::stock;
use crate::os::fork_relay::Subscription;
use crate::os::signals::with_signals_blocked;
use crate::os::{glibc, stack};
use crate::pool;
use crate::slab::{locked, registry};

static SUBSCRIPTION: Subscription = Subscription::new(before);

/// `dlclose` does not wait for a handler that another thread is running. So a library that can be
/// unloaded has one only in the child, where there is no other thread. A store cannot do without the
/// other, and has the relay call it.
pub fn register_handlers() {
    let is_direct = !unload::is_possible() || (pool::store().is_some() && !SUBSCRIPTION.begin());
    glibc::at_fork(is_direct.then_some(before), in_child);
}

/// For a library's last destructor.
pub fn leave_relay() {
    SUBSCRIPTION.end();
}

extern "C" fn before() {
    if let Some(store) = pool::store() {
        locked(|lock| store.before_fork(lock));
    } else if let Some(pool) = pool::current() {
        // The child drops what is only in memory, and the parent may go on to `_exit`, as a daemon's does.
        locked(|lock| {
            if registry::own().is_some_and(|own| own.in_memory(lock).is_none()) {
                gather::into_pool(lock, pool);
            }
        });
    } else if stock::is_continuous() {
        locked(gather::into_stock_counters);
    }
}

extern "C" fn in_child() {
    with_signals_blocked(|| {
        // SAFETY: a new child has one thread.
        let lock = unsafe { registry::inherit_lock() };
        stack::free_reserve_after_fork();
        match pool::current() {
            // SAFETY: as above.
            Some(pool) => unsafe { pool.part_from_parent(&lock) },
            // Another thread may have been ending a pool.
            None => gather::leave_files(&lock),
        }
        if pool::current().is_none() && stock::is_continuous() {
            // The stock counters are a file that the parent adds to as well.
            gather::discard_pending_in_memory(&lock);
        }
        registry::reassign_after_fork();
    });
}
