//! The slow path: a thread that is about to count for the first time gets a slab.

use crate::os::report::{Warning, die};
use crate::os::signals::with_signals_blocked;
use crate::os::{Errno, stack};
use crate::pool;
use crate::slab::{Entry, Lock, MemorySlab, Owner, Slab, biases, registry};

/// What a function that counts calls. Little stack may be left, and only some registers are saved.
pub extern "C" fn claim_from_counting_code() {
    biases::allocate_keeping_vectors();
    with_signals_blocked(|| stack::call_on_own_stack(claim_with_signals_blocked));
}

/// Does nothing if the thread has a slab.
pub fn claim_slab() {
    biases::allocate();
    with_signals_blocked(|| claim_with_signals_blocked());
}

extern "C" fn claim_with_signals_blocked() {
    // A signal handler may have claimed one since the caller looked.
    if biases::counter_bias() != 0 {
        return;
    }
    // Until a slab is installed, nothing may call the C library: the program may have its own,
    // counting, version of any function.
    let me = Owner::this_thread();
    match registry::adopt_abandoned(me) {
        Some(entry) => reuse(entry),
        None => registry::add(me, join_pool).unwrap_or_else(share_a_slab),
    }
}

fn reuse(entry: &Entry) {
    entry.install();
    // Whatever kept the last owner from a file may have passed.
    if let Some(pool) = pool::current()
        && let Some(lock) = Lock::try_take()
    {
        pool.move_to_file(&lock, entry);
    }
}

fn join_pool(slab: MemorySlab) -> Slab {
    match pool::current_or_initial() {
        Some(pool) => pool.give_file_to(slab),
        None => Slab::Memory(slab),
    }
}

fn share_a_slab(error: Errno) {
    static WARNING: Warning = Warning::new();
    let Some(entry) = registry::entries().last() else {
        die(format_args!("cannot map any counters: {error}"));
    };
    entry.install();
    let consequence = "threads share counters, and may lose counts";
    let cure = Errno::NO_MEMORY.cure();
    WARNING.give(
        b"",
        format_args!("cannot map a thread's counters: {error}; {consequence}; {cure}"),
    );
}
