//! Keeping signals away from the runtime, and the runtime's own away from the program.

use linux_raw_sys::general::{
    __NR_rt_sigprocmask, __NR_rt_sigtimedwait, __kernel_timespec, SIG_BLOCK, SIG_SETMASK, SIGPIPE,
    SIGRTMIN, SIGSYS, SIGTRAP, SIGXFSZ,
};

use super::syscall::{Errno, Result, address, syscall};

/// The kernel's `sigset_t`.
#[derive(Clone, Copy)]
struct SignalSet(u64);

impl SignalSet {
    /// Leaves out glibc's own two signals, and two that kill when they are blocked: SIGSYS, which
    /// sandboxes answer system calls with, and SIGTRAP, with which a program steps through itself.
    const BLOCKABLE: Self = Self(
        !(Self::of(SIGRTMIN).0
            | Self::of(SIGRTMIN + 1).0
            | Self::of(SIGSYS).0
            | Self::of(SIGTRAP).0),
    );

    const fn of(signal: u32) -> Self {
        Self(1 << (signal - 1))
    }

    /// Blocks signals on this thread, and returns those that were blocked before.
    fn block_all() -> Self {
        Self::BLOCKABLE.apply(SIG_BLOCK)
    }

    fn restore(self) {
        self.apply(SIG_SETMASK);
    }

    fn apply(self, how: u32) -> Self {
        let mut old = 0_u64;
        let (new, size) = (address(&self.0), size_of::<Self>());
        let arguments = [how as usize, new, address(&raw mut old), size];
        // SAFETY: both words are kernel signal sets.
        let _ = unsafe { syscall(__NR_rt_sigprocmask, arguments) };
        Self(old)
    }

    fn discard_pending(self) {
        let no_wait = __kernel_timespec {
            tv_sec: 0,
            tv_nsec: 0,
        };
        let arguments = [address(&self.0), 0, address(&no_wait), size_of::<Self>()];
        // SAFETY: the kernel only reads the set and the time.
        let _ = unsafe { syscall(__NR_rt_sigtimedwait, arguments) };
    }
}

pub fn with_signals_blocked<T>(work: impl FnOnce() -> T) -> T {
    let before = SignalSet::block_all();
    let result = work();
    before.restore();
    result
}

/// Makes a call that can fail with a fatal signal as well as an error, and keeps only the error.
pub(super) fn without_fatal_signals(call: impl FnOnce() -> Result<usize>) -> Result<usize> {
    with_signals_blocked(|| {
        call().inspect_err(|&error| match error {
            Errno::BROKEN_PIPE => SignalSet::of(SIGPIPE).discard_pending(),
            Errno::FILE_TOO_LARGE => SignalSet::of(SIGXFSZ).discard_pending(),
            _ => {}
        })
    })
}
