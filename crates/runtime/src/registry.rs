//! The list of this image's slabs, and who owns each.
//!
//! Nothing runs when a thread ends: a thread destructor would miss the counts of later destructors,
//! and crash after `dlclose`. A slab names its owner instead, and passes to a new thread once the
//! kernel no longer knows the old one.

use core::sync::atomic::AtomicPtr;
use core::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use core::{iter, ptr};

use crate::slab::Slab;
use crate::sys;

static NEWEST: AtomicPtr<Slab> = AtomicPtr::new(ptr::null_mut());
/// Where the last search for an abandoned slab stopped.
static SEARCH_START: AtomicPtr<Slab> = AtomicPtr::new(ptr::null_mut());
/// Each slab costs a system call, so a search among thousands of live threads must give up.
const SEARCH_LIMIT: usize = 256;

#[derive(Clone, Copy, PartialEq)]
pub struct Owner {
    process: u32,
    /// 0 for nobody.
    thread: u32,
}

impl Owner {
    pub fn this_thread() -> Self {
        Self {
            process: sys::process_id(),
            thread: sys::thread_id(),
        }
    }

    fn of(slab: &Slab) -> Self {
        let word = slab.owner.load(Acquire);
        Self {
            process: (word >> 32) as u32,
            thread: word as u32,
        }
    }

    fn word(self) -> u64 {
        u64::from(self.process) << 32 | u64::from(self.thread)
    }

    fn has_ended(self) -> bool {
        self.thread == 0 || sys::thread_has_ended(self.process, self.thread)
    }

    /// Takes the slab if its owner has ended. An owner in another process is left alone: that
    /// happens after a fork that ran no handlers, and its thread may live on here under a new id.
    fn take_over(self, slab: &Slab) -> bool {
        let old = Self::of(slab);
        old.process == self.process
            && (old == self || old.has_ended())
            && slab
                .owner
                .compare_exchange(old.word(), self.word(), AcqRel, Relaxed)
                .is_ok()
    }
}

fn load(link: &AtomicPtr<Slab>) -> Option<&'static Slab> {
    // SAFETY: links hold null or a slab, and `unmap_all_but` clears those to the slabs it unmaps.
    unsafe { link.load(Acquire).as_ref() }
}

fn starting_at(first: Option<&'static Slab>) -> impl Iterator<Item = &'static Slab> {
    iter::successors(first, |slab| load(&slab.next))
}

pub fn slabs() -> impl Iterator<Item = &'static Slab> {
    starting_at(load(&NEWEST))
}

pub fn own_slab() -> Option<&'static Slab> {
    slabs().find(|slab| slab.is_installed())
}

pub fn add(slab: &'static Slab, owner: Owner) {
    slab.owner.store(owner.word(), Relaxed);
    let _ = NEWEST.fetch_update(Release, Relaxed, |newest| {
        slab.next.store(newest, Relaxed);
        Some(ptr::from_ref(slab).cast_mut())
    });
}

pub fn adopt_abandoned(owner: Owner) -> Option<&'static Slab> {
    let start = load(&SEARCH_START);
    let before_start = slabs().take_while(|&slab| start.is_none_or(|start| !ptr::eq(slab, start)));
    let mut candidates = starting_at(start).chain(before_start).take(SEARCH_LIMIT);
    candidates.find(|&slab| {
        SEARCH_START.store(ptr::from_ref(slab).cast_mut(), Release);
        owner.take_over(slab)
    })
}

/// Runs `work` on a pool file whose thread has ended, if there is one.
pub fn with_abandoned_file(work: impl FnOnce(&Slab)) -> bool {
    let me = Owner::this_thread();
    let found = slabs().find(|slab| slab.is_file() && !slab.is_installed() && me.take_over(slab));
    found
        .inspect(|slab| {
            work(slab);
            slab.owner.store(Owner { thread: 0, ..me }.word(), Release);
        })
        .is_some()
}

pub fn any_other_running_in_memory() -> bool {
    slabs().any(|slab| !slab.is_file() && !slab.is_installed() && !Owner::of(slab).has_ended())
}

/// Only the thread that forked exists in the child, and its id has changed.
pub fn reassign_after_fork() {
    let me = Owner::this_thread();
    for slab in slabs() {
        let thread = if slab.is_installed() { me.thread } else { 0 };
        slab.owner.store(Owner { thread, ..me }.word(), Release);
    }
}

/// # Safety
/// No other thread may be running this image's code, now or later with the bias that it has.
pub unsafe fn unmap_all_but(kept: Option<&'static Slab>) {
    SEARCH_START.store(ptr::null_mut(), Release);
    let kept_pointer = kept.map_or(ptr::null_mut(), |slab| ptr::from_ref(slab).cast_mut());
    let mut next = NEWEST.swap(kept_pointer, AcqRel);
    while !next.is_null() {
        let slab = next;
        // SAFETY: the slab is mapped until the last line, and no longer listed.
        unsafe {
            next = (*slab).next.swap(ptr::null_mut(), AcqRel);
            if slab != kept_pointer {
                Slab::unmap(slab);
            }
        }
    }
}
