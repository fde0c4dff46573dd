//! The kernel's view of threads.

use linux_raw_sys::general::{
    __NR_getpid, __NR_gettid, __NR_nanosleep, __NR_tgkill, __kernel_timespec,
};

use super::syscall::{Errno, address, syscall};

pub fn process_id() -> u32 {
    // SAFETY: the call takes nothing and cannot fail.
    unsafe { syscall(__NR_getpid, []) }.unwrap_or(0) as u32
}

pub fn id() -> u32 {
    // SAFETY: the call takes nothing and cannot fail.
    unsafe { syscall(__NR_gettid, []) }.unwrap_or(0) as u32
}

pub fn has_ended(process: u32, thread: u32) -> bool {
    // SAFETY: signal 0 only asks whether the thread exists.
    let answer = unsafe { syscall(__NR_tgkill, [process as usize, thread as usize, 0]) };
    answer == Err(Errno::NO_PROCESS)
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
