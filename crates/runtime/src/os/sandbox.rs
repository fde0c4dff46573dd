//! Notices a new seccomp filter, which may kill the process for opening a file.

use linux_raw_sys::general::__NR_prctl;
use linux_raw_sys::prctl::{PR_GET_NO_NEW_PRIVS, PR_GET_SECCOMP};

use super::syscall::{Result, syscall};

/// What a thread can learn of its filters without opening a file. Containers have a filter from the
/// start, but a program nearly always sets `no_new_privs` to add its own.
#[derive(Clone, Copy, PartialEq)]
pub struct Restrictions([Result<usize>; 2]);

impl Restrictions {
    pub fn of_this_thread() -> Self {
        // SAFETY: these requests only return a number.
        let ask = |request: u32| unsafe { syscall(__NR_prctl, [request as usize]) };
        Self([PR_GET_SECCOMP, PR_GET_NO_NEW_PRIVS].map(ask))
    }
}
