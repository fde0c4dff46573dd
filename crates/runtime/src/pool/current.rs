//! Which pool this image has, if any.
//!
//! The first thread to count starts the one that the environment or the compiler asks for. That may
//! be before the image's constructor runs, as when a library's calls into it.

use core::ptr;
use core::sync::atomic::Ordering::{AcqRel, Acquire, Release};
use core::sync::atomic::{AtomicPtr, AtomicU8, AtomicU32};

use instrlower_format::store::VARIABLE;

use super::state::Pool;
use super::{pattern, trouble};
use crate::image::{IMAGE, stock};
use crate::os::{Errno, glibc, thread};
use crate::store::Store;

static CURRENT: AtomicPtr<Pool> = AtomicPtr::new(ptr::null_mut());

/// Whether the store and the initial pattern have had their turn.
static INITIAL: AtomicU8 = AtomicU8::new(UNDECIDED);
const UNDECIDED: u8 = 0;
const DECIDING: u8 = 1;
const DECIDED: u8 = 2;

/// Why there is no store although one was asked for, or 0.
static STORE_ERROR: AtomicU32 = AtomicU32::new(0);

pub fn current() -> Option<&'static Pool> {
    // SAFETY: it is null, or came from a static reference.
    unsafe { CURRENT.load(Acquire).as_ref() }
}

pub fn store() -> Option<&'static Store> {
    current()?.store()
}

/// The directory that the environment names.
pub fn wanted_store() -> Option<&'static [u8]> {
    glibc::environment(VARIABLE)
}

/// Returns the old one. Slabs keep the files that they have.
pub fn replace(pool: Option<&'static Pool>) -> Option<&'static Pool> {
    let pointer = pool.map_or(ptr::null(), ptr::from_ref);
    // SAFETY: it is null, or came from a static reference.
    unsafe { CURRENT.swap(pointer.cast_mut(), AcqRel).as_ref() }
}

/// Signals must be blocked, and the thread must have a slab.
pub fn current_or_initial() -> Option<&'static Pool> {
    if stock::is_linked() && glibc::has_environment() {
        decide_once(|| {
            if let Some(pool) = open_store().or_else(follow_pattern) {
                replace(Some(pool));
            }
        });
    }
    current()
}

fn open_store() -> Option<&'static Pool> {
    let note = |error: &Errno| STORE_ERROR.store(error.number(), Release);
    Pool::in_store(wanted_store()?).inspect_err(note).ok()
}

fn follow_pattern() -> Option<&'static Pool> {
    let initial = stock::initial_pattern();
    match pattern::is_continuous(initial) && !IMAGE.is_started_by_hand() {
        true => Pool::new(initial),
        false => None,
    }
}

/// Only for a constructor, which can find out whether another image has said so already.
pub fn warn_if_store_failed() {
    if let Some(error) = Errno::from_number(STORE_ERROR.load(Acquire)) {
        trouble::warn_of_no_store(wanted_store().unwrap_or_default(), error);
    }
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
