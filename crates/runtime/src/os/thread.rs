//! The kernel's view of threads, and of the time.

use linux_raw_sys::general::{
    __NR_clock_gettime, __NR_getpid, __NR_getppid, __NR_getrandom, __NR_getsid, __NR_gettid,
    __NR_nanosleep, __kernel_timespec, CLOCK_REALTIME, GRND_NONBLOCK,
};

use super::syscall::{Errno, Result, address, syscall};

/// 0 if a sandbox refuses to tell.
pub fn process_id() -> u32 {
    // SAFETY: the call takes nothing.
    unsafe { syscall(__NR_getpid, []) }.unwrap_or(0) as u32
}

/// 0 if a sandbox refuses to tell.
pub fn parent_id() -> u32 {
    // SAFETY: the call takes nothing.
    unsafe { syscall(__NR_getppid, []) }.unwrap_or(0) as u32
}

/// 0 if a sandbox refuses to tell.
pub fn session_id() -> u32 {
    // SAFETY: the call takes only a number, and 0 means this process.
    unsafe { syscall(__NR_getsid, [0]) }.unwrap_or(0) as u32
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

fn read_cpu_clock(thread: u32) -> Result<u64> {
    // This is how `pthread_getcpuclockid` names it.
    const PER_THREAD_SCHEDULER_CLOCK: i32 = 6;
    read_clock(!thread.cast_signed() << 3 | PER_THREAD_SCHEDULER_CLOCK)
}

/// Nanoseconds since 1970, or 0 if a sandbox refuses to tell.
pub fn time() -> u64 {
    read_clock(CLOCK_REALTIME.cast_signed()).unwrap_or(0)
}

/// A number that no other process on any machine is likely to get.
pub fn unique_number() -> u64 {
    let mut random = 0_u64;
    let arguments = [address(&raw mut random), 8, GRND_NONBLOCK as usize];
    // SAFETY: the kernel writes only the number.
    match unsafe { syscall(__NR_getrandom, arguments) } {
        Ok(_) => random,
        Err(_) => time() ^ u64::from(id()) << 40,
    }
}

fn read_clock(clock: i32) -> Result<u64> {
    let mut time = __kernel_timespec {
        tv_sec: 0,
        tv_nsec: 0,
    };
    // SAFETY: the kernel writes only the time.
    unsafe { syscall(__NR_clock_gettime, [clock as usize, address(&raw mut time)]) }?;
    Ok(time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64)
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
