//! The system calls that the runtime makes, on x86-64 Linux, without the C library.

use core::arch::asm;
use core::ffi::CStr;
use core::fmt;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Errno(usize);

pub type Result<T> = core::result::Result<T, Errno>;

impl Errno {
    pub const NO_ENTRY: Self = Self(2);
    pub const NO_PROCESS: Self = Self(3);
    pub const INTERRUPTED: Self = Self(4);
    pub const WOULD_BLOCK: Self = Self(11);
    pub const EXISTS: Self = Self(17);
    pub const TOO_MANY_FILES: Self = Self(24);
    pub const FILE_TOO_LARGE: Self = Self(27);
    pub const BROKEN_PIPE: Self = Self(32);
    pub const NAME_TOO_LONG: Self = Self(36);
    pub const UNSUPPORTED: Self = Self(95);
}

/// `strerror` may allocate and take locks.
impl fmt::Display for Errno {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(match self.0 {
            1 | 13 => "permission denied",
            2 => "no such directory",
            5 => "input/output error",
            12 => "out of memory",
            20 => "not a directory",
            23 | 24 => "too many open files",
            27 => "file too large",
            28 => "no space left on device",
            30 => "read-only file system",
            36 => "file name too long",
            37 => "no locks available",
            122 => "disk quota exceeded",
            other => return write!(out, "system error {other}"),
        })
    }
}

#[derive(Clone, Copy)]
pub enum Call {
    Write = 1,
    Open = 2,
    Close = 3,
    Fstat = 5,
    Lstat = 6,
    Mmap = 9,
    Munmap = 11,
    Sigprocmask = 14,
    Mremap = 25,
    Nanosleep = 35,
    Getpid = 39,
    Fcntl = 72,
    Getcwd = 79,
    Mkdir = 83,
    Unlink = 87,
    Sigtimedwait = 128,
    Fstatfs = 138,
    Gettid = 186,
    Tgkill = 234,
    Linkat = 265,
    Fallocate = 285,
    Renameat2 = 316,
}

/// # Safety
/// The arguments must be what the call needs, and what it does to memory must be sound.
#[inline(always)]
pub unsafe fn syscall<const N: usize>(call: Call, arguments: [usize; N]) -> Result<usize> {
    let argument = |index: usize| arguments.get(index).copied().unwrap_or(0);
    loop {
        let result: isize;
        // SAFETY: this is the kernel's calling convention; the caller answers for the rest.
        unsafe {
            asm!(
                "syscall",
                inlateout("rax") call as isize => result,
                in("rdi") argument(0), in("rsi") argument(1), in("rdx") argument(2),
                in("r10") argument(3), in("r8") argument(4), in("r9") argument(5),
                lateout("rcx") _, lateout("r11") _,
                options(nostack),
            );
        }
        match Errno(result.unsigned_abs()) {
            _ if result >= 0 => return Ok(result as usize),
            Errno::INTERRUPTED if !matches!(call, Call::Close) => {}
            error => return Err(error),
        }
    }
}

fn address<T: ?Sized>(value: *const T) -> usize {
    value.cast::<u8>().expose_provenance()
}

pub fn process_id() -> u32 {
    // SAFETY: the call takes nothing and cannot fail.
    unsafe { syscall(Call::Getpid, []) }.unwrap_or(0) as u32
}

pub fn thread_id() -> u32 {
    // SAFETY: the call takes nothing and cannot fail.
    unsafe { syscall(Call::Gettid, []) }.unwrap_or(0) as u32
}

pub fn thread_has_ended(process: u32, thread: u32) -> bool {
    // SAFETY: signal 0 only asks whether the thread exists.
    let answer = unsafe { syscall(Call::Tgkill, [process as usize, thread as usize, 0]) };
    answer == Err(Errno::NO_PROCESS)
}

/// Lets another thread finish, even one of lower real-time priority.
pub fn pause_briefly() {
    let seconds_and_nanoseconds = [0u64, 20_000];
    // SAFETY: the array is a `timespec`.
    let _ = unsafe { syscall(Call::Nanosleep, [address(&seconds_and_nanoseconds), 0]) };
}

#[derive(Clone, Copy)]
pub struct SignalSet(pub u64);

impl SignalSet {
    const PIPE: Self = Self::of(13);
    const FILE_SIZE: Self = Self::of(25);
    /// Leaves out SIGSYS, which sandboxes answer system calls with, and glibc's own two signals.
    const BLOCKABLE: Self = Self(!(Self::of(31).0 | Self::of(32).0 | Self::of(33).0));

    const fn of(signal: u32) -> Self {
        Self(1 << (signal - 1))
    }

    /// Blocks signals on this thread, and returns those that were blocked before.
    pub fn block_all() -> Self {
        const SIG_BLOCK: usize = 0;
        Self::BLOCKABLE.apply(SIG_BLOCK)
    }

    pub fn restore(self) {
        const SIG_SETMASK: usize = 2;
        self.apply(SIG_SETMASK);
    }

    fn apply(self, how: usize) -> Self {
        let mut old = 0u64;
        let arguments = [how, address(&self.0), address(&raw mut old), 8];
        // SAFETY: both words are kernel signal sets.
        let _ = unsafe { syscall(Call::Sigprocmask, arguments) };
        Self(old)
    }

    fn discard_pending(self) {
        let no_wait = [0u64; 2];
        let arguments = [address(&self.0), 0, address(&no_wait), 8];
        // SAFETY: these are a kernel signal set and a `timespec`.
        let _ = unsafe { syscall(Call::Sigtimedwait, arguments) };
    }
}

pub fn with_signals_blocked<T>(work: impl FnOnce() -> T) -> T {
    let before = SignalSet::block_all();
    let result = work();
    before.restore();
    result
}

/// Makes a call that can fail with a fatal signal as well as an error, and keeps only the error.
fn without_fatal_signals(call: impl FnOnce() -> Result<usize>) -> Result<usize> {
    with_signals_blocked(|| {
        call().inspect_err(|&error| match error {
            Errno::BROKEN_PIPE => SignalSet::PIPE.discard_pending(),
            Errno::FILE_TOO_LARGE => SignalSet::FILE_SIZE.discard_pending(),
            _ => {}
        })
    })
}

fn write_all(descriptor: usize, mut bytes: &[u8]) -> Result<()> {
    while !bytes.is_empty() {
        let arguments = [descriptor, address(bytes), bytes.len()];
        // SAFETY: the kernel reads only the slice.
        let written = without_fatal_signals(|| unsafe { syscall(Call::Write, arguments) })?;
        bytes = &bytes[written..];
    }
    Ok(())
}

const STANDARD_ERROR: usize = 2;

pub fn write_to_standard_error(bytes: &[u8]) {
    let _ = write_all(STANDARD_ERROR, bytes);
}

/// Returns the path's length.
pub fn current_directory(path: &mut [u8]) -> Result<usize> {
    let arguments = [address(&raw mut *path), path.len()];
    // SAFETY: the kernel writes only the slice.
    unsafe { syscall(Call::Getcwd, arguments) }.map(|with_terminator| with_terminator - 1)
}

pub fn make_directory(path: &CStr) -> Result<()> {
    // SAFETY: the path is terminated.
    unsafe { syscall(Call::Mkdir, [address(path), 0o755]) }.map(drop)
}

pub fn remove(path: &CStr) {
    // SAFETY: the path is terminated.
    let _ = unsafe { syscall(Call::Unlink, [address(path)]) };
}

const AT_FDCWD: usize = -100isize as usize;

/// Gives the file that `existing` leads to a further name, unless that name is taken.
pub fn link(existing: &CStr, new: &CStr) -> Result<()> {
    const AT_SYMLINK_FOLLOW: usize = 0x400;
    let (existing, new) = (address(existing), address(new));
    let arguments = [AT_FDCWD, existing, AT_FDCWD, new, AT_SYMLINK_FOLLOW];
    // SAFETY: both paths are terminated.
    unsafe { syscall(Call::Linkat, arguments) }.map(drop)
}

/// Renames a file, unless the new name is taken.
pub fn rename(old: &CStr, new: &CStr) -> Result<()> {
    const RENAME_NOREPLACE: usize = 1;
    let (old, new) = (address(old), address(new));
    // SAFETY: both paths are terminated.
    unsafe {
        syscall(
            Call::Renameat2,
            [AT_FDCWD, old, AT_FDCWD, new, RENAME_NOREPLACE],
        )
    }
    .map(drop)
}

/// The kernel's `struct stat`.
#[derive(Default)]
#[repr(C)]
pub struct Status {
    pub device: u64,
    pub inode: u64,
    _links: u64,
    mode: u32,
    _owners_and_special_device: [u32; 5],
    size: usize,
    _block_size: u64,
    blocks: usize,
    _times: [u64; 9],
}

impl Status {
    /// Describes a symbolic link itself, not its target.
    pub fn of(path: &CStr) -> Result<Self> {
        let mut status = Self::default();
        // SAFETY: the path is terminated, and `Status` has the kernel's layout.
        unsafe { syscall(Call::Lstat, [address(path), address(&raw mut status)]) }?;
        Ok(status)
    }

    pub fn is_file_of_size(&self, size: usize) -> bool {
        const S_IFMT: u32 = 0o170000;
        const S_IFREG: u32 = 0o100000;
        self.mode & S_IFMT == S_IFREG && self.size == size
    }

    pub fn is_sparse(&self) -> bool {
        self.blocks * 512 < self.size
    }
}

pub struct File(usize);

const O_RDWR: usize = 0o2;
const O_CREAT: usize = 0o100;
const O_EXCL: usize = 0o200;
const O_NOCTTY: usize = 0o400;
const O_NONBLOCK: usize = 0o4000;
const O_NOFOLLOW: usize = 0o400000;
const O_CLOEXEC: usize = 0o2000000;
const O_PATH: usize = 0o10000000;
const O_TMPFILE: usize = 0o20200000;

impl File {
    /// Opens for reading and writing, without waiting and without following a link.
    pub fn open(path: &CStr) -> Result<Self> {
        Self::open_with(path, O_RDWR | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY)
    }

    pub fn create_new(path: &CStr) -> Result<Self> {
        Self::open_with(path, O_RDWR | O_CREAT | O_EXCL)
    }

    pub fn create_unnamed(directory: &CStr) -> Result<Self> {
        Self::open_with(directory, O_RDWR | O_TMPFILE)
    }

    /// Occupies those of descriptors 0 to 2 that a daemon has closed, with ones that still refuse
    /// reads and writes. A file opened meanwhile cannot receive what another thread prints.
    pub fn occupy_standard_descriptors() -> [Option<Self>; 3] {
        let mut occupied = [None, None, None];
        for place in &mut occupied {
            match Self::open_with(c"/", O_PATH) {
                Ok(file) if file.0 <= STANDARD_ERROR => *place = Some(file),
                _ => break,
            }
        }
        occupied
    }

    fn open_with(path: &CStr, flags: usize) -> Result<Self> {
        // SAFETY: the path is terminated.
        unsafe { syscall(Call::Open, [address(path), flags | O_CLOEXEC, 0o666]) }.map(Self)
    }

    pub fn descriptor(&self) -> usize {
        self.0
    }

    pub fn status(&self) -> Result<Status> {
        let mut status = Status::default();
        // SAFETY: `Status` has the kernel's layout.
        unsafe { syscall(Call::Fstat, [self.0, address(&raw mut status)]) }?;
        Ok(status)
    }

    pub fn is_on_overlay(&self) -> Result<bool> {
        const OVERLAYFS_SUPER_MAGIC: u64 = 0x794c_7630;
        let mut description = [0u64; 15];
        // SAFETY: the array has the size of `struct statfs`, whose first word is the type.
        unsafe { syscall(Call::Fstatfs, [self.0, address(&raw mut description)]) }?;
        Ok(description[0] == OVERLAYFS_SUPER_MAGIC)
    }

    /// Locks one byte for as long as this descriptor, or a mapping made from it, lasts.
    /// Returns false if somebody else has it.
    pub fn try_lock(&self, byte: u64) -> Result<bool> {
        const F_OFD_SETLK: usize = 37;
        const F_WRLCK: u64 = 1;
        let kind_start_length_process = [F_WRLCK, byte, 1, 0];
        let arguments = [self.0, F_OFD_SETLK, address(&kind_start_length_process)];
        // SAFETY: the array is a `struct flock`.
        match unsafe { syscall(Call::Fcntl, arguments) } {
            Err(Errno::WOULD_BLOCK) => Ok(false),
            other => other.map(|_| true),
        }
    }

    /// Reserves disk space where the file system can: a store to a hole on a full disk is a SIGBUS.
    pub fn allocate(&self, size: usize) -> Result<()> {
        // SAFETY: the call touches no memory.
        match without_fatal_signals(|| unsafe { syscall(Call::Fallocate, [self.0, 0, 0, size]) }) {
            Err(Errno::UNSUPPORTED) => Ok(()),
            other => other.map(drop),
        }
    }

    pub fn write_all(&self, bytes: &[u8]) -> Result<()> {
        write_all(self.0, bytes)
    }
}

impl Drop for File {
    fn drop(&mut self) {
        // SAFETY: this value owns the descriptor.
        let _ = unsafe { syscall(Call::Close, [self.0]) };
    }
}
