//! The one lock of an image's runtime.

use core::sync::atomic::AtomicUsize;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use crate::arch;

/// Names the thread that has the lock by the address of its biases, which stays the same across a
/// fork. 0 if there is none.
static HOLDER: AtomicUsize = AtomicUsize::new(0);

/// The right to use listed slabs: their types, baselines and snapshots. It may be taken again by its
/// holder, who must keep signals blocked.
pub struct Lock {
    is_outermost: bool,
}

impl Lock {
    pub fn try_take() -> Option<Self> {
        let me = arch::thread_biases().addr();
        match HOLDER.compare_exchange(0, me, Acquire, Relaxed) {
            Ok(_) => Some(Self { is_outermost: true }),
            Err(holder) => (holder == me).then(|| Self {
                is_outermost: false,
            }),
        }
    }

    /// # Safety
    /// No other thread of this process may have the lock.
    pub(super) unsafe fn seize() -> Self {
        HOLDER.store(arch::thread_biases().addr(), Relaxed);
        Self { is_outermost: true }
    }

    /// Tells the calling thread from the others, without a system call.
    pub fn holder(&self) -> usize {
        HOLDER.load(Relaxed)
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        if self.is_outermost {
            HOLDER.store(0, Release);
        }
    }
}
