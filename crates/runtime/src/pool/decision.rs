//! Whether this image has a pool. The first thread to count decides, which may be before the
//! image's constructor runs.

use core::cell::UnsafeCell;
use core::sync::atomic::AtomicU8;
use core::sync::atomic::Ordering::{Acquire, Release};

use super::state::Pool;
use crate::image::stock;
use crate::os::{glibc, thread};

const UNDECIDED: u8 = 0;
const DECIDING: u8 = 1;
const ABSENT: u8 = 2;
const PRESENT: u8 = 3;

struct Decision {
    state: AtomicU8,
    pool: UnsafeCell<Option<Pool>>,
}

// SAFETY: `pool` is written only by the thread that set DECIDING, and read only once PRESENT.
unsafe impl Sync for Decision {}

static DECISION: Decision = Decision {
    state: AtomicU8::new(UNDECIDED),
    pool: UnsafeCell::new(None),
};

pub fn current() -> Option<&'static Pool> {
    if DECISION.state.load(Acquire) != PRESENT {
        return None;
    }
    // SAFETY: see `Decision`.
    unsafe { &*DECISION.pool.get() }.as_ref()
}

/// Also answers before the image's constructor has run, as when a library's calls into it.
pub fn current_or_initial() -> Option<&'static Pool> {
    if glibc::has_environment() {
        decide_if(UNDECIDED, stock::initial_pattern);
    }
    current()
}

/// Starts a pool if the pattern asks for one and there is none yet. From then on, the environment
/// no longer matters.
pub fn start(pattern: &[u8]) -> Option<&'static Pool> {
    decide_if(UNDECIDED, || pattern);
    decide_if(ABSENT, || pattern);
    current()
}

/// Signals must be blocked, and the thread must have a slab.
fn decide_if<'a>(state: u8, pattern: impl FnOnce() -> &'a [u8]) {
    loop {
        match (DECISION.state).compare_exchange(state, DECIDING, Acquire, Acquire) {
            Ok(_) => break,
            Err(DECIDING) => thread::pause_briefly(),
            Err(_) => return,
        }
    }
    let pool = Pool::new(pattern());
    let state = if pool.is_some() { PRESENT } else { ABSENT };
    // SAFETY: this thread set DECIDING.
    unsafe { *DECISION.pool.get() = pool };
    DECISION.state.store(state, Release);
}
