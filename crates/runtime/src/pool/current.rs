//! Which pool this image has, if any.
//!
//! The first thread to count starts the one that the environment or the compiler asks for. That may
//! be before the image's constructor runs, as when a library's calls into it.

use core::ptr;
use core::sync::atomic::Ordering::{AcqRel, Acquire, Release};
use core::sync::atomic::{AtomicPtr, AtomicU8};

use super::pattern;
use super::state::Pool;
use crate::image::{IMAGE, stock};
use crate::os::{glibc, thread};

static CURRENT: AtomicPtr<Pool> = AtomicPtr::new(ptr::null_mut());

/// Whether the initial pattern has had its turn.
static INITIAL: AtomicU8 = AtomicU8::new(UNDECIDED);
const UNDECIDED: u8 = 0;
const DECIDING: u8 = 1;
const DECIDED: u8 = 2;

pub fn current() -> Option<&'static Pool> {
    // SAFETY: it is null, or came from a static reference.
    unsafe { CURRENT.load(Acquire).as_ref() }
}

/// Returns the old one. Slabs keep the files that they have.
pub fn replace(pool: Option<&'static Pool>) -> Option<&'static Pool> {
    let pointer = pool.map_or(ptr::null(), ptr::from_ref);
    // SAFETY: it is null, or came from a static reference.
    unsafe { CURRENT.swap(pointer.cast_mut(), AcqRel).as_ref() }
}

/// Signals must be blocked, and the thread must have a slab.
pub fn current_or_initial() -> Option<&'static Pool> {
    if stock::is_linked() && glibc::has_environment() && !IMAGE.is_started_by_hand() {
        decide_once(|| {
            let initial = stock::initial_pattern();
            if pattern::is_continuous(initial) {
                replace(Pool::new(initial));
            }
        });
    }
    current()
}

/// If the initial pattern has not started a pool yet, it never will.
pub fn forgo_initial() {
    decide_once(|| {});
}

fn decide_once(decide: impl FnOnce()) {
    loop {
        match INITIAL.compare_exchange(UNDECIDED, DECIDING, Acquire, Acquire) {
            Ok(_) => break,
            Err(DECIDING) => thread::pause_briefly(),
            Err(_) => return,
        }
    }
    decide();
    INITIAL.store(DECIDED, Release);
}
