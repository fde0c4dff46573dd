//! Making a system call, and its errors.

use core::{array, fmt};

use linux_raw_sys::errno::*;
use linux_raw_sys::general::__NR_close;

use crate::arch;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Errno(pub(super) u32);

pub type Result<T> = core::result::Result<T, Errno>;

impl Errno {
    pub const NO_ENTRY: Self = Self(ENOENT);
    pub const NO_SUCH_ADDRESS: Self = Self(ENXIO);
    pub const FAULT: Self = Self(EFAULT);
    pub const NO_SPACE: Self = Self(ENOSPC);
    pub const INVALID: Self = Self(EINVAL);
    pub const INPUT_OUTPUT: Self = Self(EIO);
    pub const INTERRUPTED: Self = Self(EINTR);
    pub const WOULD_BLOCK: Self = Self(EAGAIN);
    pub const NO_MEMORY: Self = Self(ENOMEM);
    pub const EXISTS: Self = Self(EEXIST);
    pub const TOO_MANY_FILES: Self = Self(EMFILE);
    pub const FILE_TOO_LARGE: Self = Self(EFBIG);
    pub const BROKEN_PIPE: Self = Self(EPIPE);
    pub const NAME_TOO_LONG: Self = Self(ENAMETOOLONG);
    pub const UNSUPPORTED: Self = Self(EOPNOTSUPP);
    /// No system call of ours gives this. The stock runtime's raw version is not a known one.
    pub const UNKNOWN_FORMAT: Self = Self(EPROTO);
}

impl Errno {
    /// Never 0.
    pub fn number(self) -> u32 {
        self.0
    }

    /// `None` for 0.
    pub fn from_number(number: u32) -> Option<Self> {
        (number != 0).then_some(Self(number))
    }

    /// Whether a write that fails so may have left some of its bytes in the file.
    pub fn may_cut_short(self) -> bool {
        matches!(self.0, EFBIG | ENOSPC | EDQUOT | EIO)
    }

    /// What a user can do about it.
    pub fn cure(self) -> &'static str {
        match self.0 {
            EPERM | EACCES | EROFS => "let the process write there, whichever user it becomes",
            ENOMEM => "raise the limit on address space",
            EAGAIN => "raise the limit on locked memory",
            ENFILE | EMFILE => "raise the limit on open files",
            EFBIG => "raise the limit on a file's size",
            ENOSPC | EDQUOT => "make room",
            EPROTO => "use a newer libinstrlower_rt.a",
            ENOSYS => "allow the runtime's system calls",
            _ => "choose another directory",
        }
    }
}

/// `strerror` may allocate and take locks.
impl fmt::Display for Errno {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(match self.0 {
            EPERM | EACCES => "permission denied",
            ENOENT => "no such directory",
            EIO => "input/output error",
            ENOMEM => "out of memory",
            EAGAIN => "resource unavailable",
            ENOTDIR => "not a directory",
            ENFILE | EMFILE => "too many open files",
            EFBIG => "file too large",
            ENOSPC => "no space left on device",
            EROFS => "read-only file system",
            ENAMETOOLONG => "file name too long",
            ENOLCK => "no locks available",
            EDQUOT => "disk quota exceeded",
            EPROTO => "the raw profile version is unknown",
            EINVAL => "invalid argument",
            ENOSYS => "system call not available",
            other => return write!(out, "system error {other}"),
        })
    }
}

/// Repeats a call that a signal interrupts.
///
/// # Safety
/// The arguments must be what the call needs, and what it does to memory must be sound.
#[inline(always)]
pub unsafe fn syscall<const N: usize>(number: u32, arguments: [usize; N]) -> Result<usize> {
    let arguments = array::from_fn(|index| arguments.get(index).copied().unwrap_or(0));
    loop {
        // SAFETY: the caller answers for it.
        let result = unsafe { arch::syscall(number, arguments) };
        match Errno(result.unsigned_abs() as u32) {
            _ if result >= 0 => return Ok(result as usize),
            // An interrupted `close` has closed the descriptor.
            Errno::INTERRUPTED if number != __NR_close => {}
            error => return Err(error),
        }
    }
}

/// A pointer as an argument.
pub fn address<T: ?Sized>(value: *const T) -> usize {
    value.cast::<u8>().expose_provenance()
}
