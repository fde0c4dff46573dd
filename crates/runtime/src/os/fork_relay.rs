//! Runs a library's handler before `fork`, in such a way that `dlclose` can wait for it.
//!
//! glibc may have chosen to call a handler when another thread unloads its library, and no code of that
//! library can tell. So glibc calls a relay instead, which lies in a page that is never unmapped. The
//! relay announces itself, and only then looks up which libraries have a handler.

use core::mem;
use core::ptr;
use core::sync::atomic::Ordering::SeqCst;
use core::sync::atomic::{AtomicBool, AtomicPtr};

use super::glibc::{self, Handler};
use super::memory::Mapping;
use super::process_wide::{ProcessWide, Relay};
use super::thread;
use crate::arch::{self, RELAY_CHILD_OFFSET, RELAY_SIZE};

/// One library's place in the relay's list. The relay's code relies on this layout.
#[repr(C)]
pub struct Subscription {
    next: AtomicPtr<()>,
    handler: Handler,
    has_begun: AtomicBool,
}

/// The loader's lock keeps two of these calls from racing.
impl Subscription {
    pub const fn new(handler: Handler) -> Self {
        Self {
            next: AtomicPtr::new(ptr::null_mut()),
            handler,
            has_begun: AtomicBool::new(false),
        }
    }

    /// Only for a constructor. False if the process may not make executable pages.
    pub fn begin(&'static self) -> bool {
        let Some(relay) = ProcessWide::get().map(|shared| &shared.fork_relay) else {
            return false;
        };
        if !relay.is_registered.load(SeqCst) && !relay.register() {
            return false;
        }
        self.next.store(relay.first.load(SeqCst), SeqCst);
        relay
            .first
            .store(ptr::from_ref(self).cast_mut().cast(), SeqCst);
        self.has_begun.store(true, SeqCst);
        true
    }

    /// Only for a destructor. On return the handler is not running, and never will be again.
    pub fn end(&self) {
        if !self.has_begun.swap(false, SeqCst) {
            return;
        }
        let Some(relay) = ProcessWide::get().map(|shared| &shared.fork_relay) else {
            return;
        };
        let mut link = &relay.first;
        // SAFETY: a library takes its subscription out of the list before it is unloaded.
        while let Some(listed) = unsafe { link.load(SeqCst).cast::<Self>().as_ref() } {
            if ptr::eq(listed, self) {
                link.store(self.next.load(SeqCst), SeqCst);
                break;
            }
            link = &listed.next;
        }
        while relay.running.load(SeqCst) > 0 {
            thread::pause_briefly();
        }
    }
}

impl Relay {
    fn register(&'static self) -> bool {
        let place_code = || {
            let mut page = Mapping::zeroed(RELAY_SIZE + size_of::<usize>())?;
            let data = ptr::from_ref(self).expose_provenance().to_le_bytes();
            let (code, rest) = page.bytes().split_at_mut(RELAY_SIZE);
            code.copy_from_slice(&arch::RELAY_CODE);
            rest[..data.len()].copy_from_slice(&data);
            page.leak_as_code()
        };
        let is_registered = place_code().is_ok_and(|code| {
            // SAFETY: a function with no arguments starts at each offset, and the page stays mapped.
            unsafe {
                let [before, in_child] = [0, RELAY_CHILD_OFFSET]
                    .map(|offset| mem::transmute::<usize, Handler>(code + offset));
                glibc::at_every_fork(before, in_child)
            }
        });
        self.is_registered.store(is_registered, SeqCst);
        is_registered
    }
}
