//! The kernel's view of threads.

use linux_raw_sys::general::{
    __NR_clock_gettime, __NR_getpid, __NR_gettid, __NR_nanosleep, __kernel_timespec,
};

use super::syscall::{Errno, Result, address, syscall};

/// 0 if a sandbox refuses to tell.
pub fn process_id() -> u32 {
    // SAFETY: the call takes nothing.
    unsafe { syscall(__NR_getpid, []) }.unwrap_or(0) as u32
}

/// 0 if a sandbox refuses to tell.
pub fn id() -> u32 {
    // SAFETY: the call takes nothing.
    unsafe { syscall(__NR_gettid, []) }.unwrap_or(0) as u32
}

/// Whether a thread of this process has certainly ended. Its CPU clock ends with it, and sandboxes
/// allow the reading of clocks more often than the sending of signals.
pub fn has_ended(thread: u32) -> bool {
    // A sandbox may give the same error for every thread.
    read_cpu_clock(thread) == Err(Errno::INVALID) && read_cpu_clock(id()).is_ok()
}

fn read_cpu_clock(thread: u32) -> Result<usize> {
    // This is how `pthread_getcpuclockid` names it.
    const PER_THREAD_SCHEDULER_CLOCK: i32 = 6;
    let clock = !thread.cast_signed() << 3 | PER_THREAD_SCHEDULER_CLOCK;
    let mut time = __kernel_timespec {
        tv_sec: 0,
        tv_nsec: 0,
    };
    // SAFETY: the kernel writes only the time.
    unsafe { syscall(__NR_clock_gettime, [clock as usize, address(&raw mut time)]) }
}

/// Lets another thread finish, even one of lower real-time priority.
pub fn pause_briefly() {
    let time = __kernel_timespec {
        tv_sec: 0,
        tv_nsec: 20_000,
    };
    // SAFETY: the kernel only reads the time.
    let _ = unsafe { syscall(__NR_nanosleep, [address(&time), 0]) };
}
