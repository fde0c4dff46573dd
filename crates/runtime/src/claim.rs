//! The slow path: a thread that is about to count for the first time gets a slab.

use core::sync::atomic::Ordering::Relaxed;

use crate::biases::with_biases;
use crate::lock::Lock;
use crate::registry::{self, Owner};
use crate::slab::Slab;
use crate::sys::{self, Errno};
use crate::text::{Warning, die};
use crate::{gather, pool};

/// Does nothing if the thread has a slab.
pub extern "C" fn claim_slab() {
    sys::with_signals_blocked(|| {
        // A signal handler may have claimed one since the caller looked.
        if with_biases(|biases| biases.counters.load(Relaxed)) != 0 {
            return;
        }
        // Until a slab is installed, nothing may call the C library: the program may have its own,
        // counting, version of any function.
        let me = Owner::this_thread();
        match registry::adopt_abandoned(me) {
            Some(slab) => reuse(slab),
            None => Slab::new().map_or_else(share_a_slab, |slab| start_using(slab, me)),
        }
    });
}

fn reuse(slab: &Slab) {
    slab.install();
    if let Some(pool) = pool::current().filter(|_| !slab.is_file()) {
        // Whatever kept the last owner from a file may have passed.
        if let Some(lock) = Lock::try_take() {
            gather::move_to_file(&lock, pool, slab);
        }
    }
}

fn start_using(slab: &'static Slab, owner: Owner) {
    slab.install();
    slab.make_blank();
    if let Some(pool) = pool::current_or_initial() {
        pool.give_file_to(slab);
    }
    registry::add(slab, owner);
}

fn share_a_slab(error: Errno) {
    static WARNING: Warning = Warning::new();
    let Some(slab) = registry::slabs().next() else {
        die(format_args!("cannot map any counters: {error}"));
    };
    slab.install();
    let consequence = "threads share counters, and may lose counts";
    WARNING.give(
        b"",
        format_args!("cannot map a thread's counters: {error}; {consequence}"),
    );
}
