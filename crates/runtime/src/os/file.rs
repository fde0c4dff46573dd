//! Open files.

use core::ffi::CStr;
use core::mem::MaybeUninit;
use core::ops::Range;

use linux_raw_sys::general::*;

use super::signals::without_fatal_signals;
use super::syscall::{Errno, Result, address, syscall};

const STANDARD_ERROR: usize = 2;
pub(super) const CURRENT_DIRECTORY: usize = AT_FDCWD as usize;

fn write_all(descriptor: usize, mut bytes: &[u8]) -> Result<()> {
    while !bytes.is_empty() {
        let arguments = [descriptor, address(bytes), bytes.len()];
        // SAFETY: the kernel reads only the slice.
        let written = without_fatal_signals(|| unsafe { syscall(__NR_write, arguments) })?;
        if written == 0 {
            return Err(Errno::INPUT_OUTPUT);
        }
        bytes = &bytes[written..];
    }
    Ok(())
}

pub(super) fn write_to_standard_error(bytes: &[u8]) {
    let _ = write_all(STANDARD_ERROR, bytes);
}

/// Reads the start of a file, with one call.
pub(super) fn read<'a>(path: &CStr, buffer: &'a mut [u8]) -> Result<&'a [u8]> {
    let file = File::open_with(path, O_RDONLY)?;
    let arguments = [file.0, address(&raw mut *buffer), buffer.len()];
    // SAFETY: the kernel writes only the slice.
    let len = unsafe { syscall(__NR_read, arguments) }?;
    Ok(&buffer[..len])
}

/// The parts of `struct stat` that matter here.
#[derive(Clone, Copy)]
pub struct Status {
    /// Its device and inode.
    pub identity: (u64, u64),
    pub is_file: bool,
    pub size: usize,
    allocated: usize,
}

impl Status {
    /// Describes a symbolic link itself, not its target.
    pub fn of(path: &CStr) -> Result<Self> {
        Self::at(CURRENT_DIRECTORY, path, AT_SYMLINK_NOFOLLOW)
    }

    pub fn of_target(path: &CStr) -> Result<Self> {
        Self::at(CURRENT_DIRECTORY, path, 0)
    }

    fn at(descriptor: usize, path: &CStr, flags: u32) -> Result<Self> {
        let mut status = MaybeUninit::<stat>::zeroed();
        let out = address(status.as_mut_ptr());
        // SAFETY: the path is terminated, and `stat` is the kernel's type, all of it integers.
        let status = unsafe {
            syscall(
                __NR_newfstatat,
                [descriptor, address(path), out, flags as usize],
            )?;
            status.assume_init_ref()
        };
        Ok(Self {
            identity: (status.st_dev, status.st_ino),
            is_file: status.st_mode & S_IFMT == S_IFREG && status.st_nlink != 0,
            size: status.st_size as usize,
            allocated: status.st_blocks as usize * 512,
        })
    }

    /// A file that has been removed is none.
    pub fn is_file_of_size(&self, size: usize) -> bool {
        self.is_file && self.size == size
    }

    /// Its identity in one word.
    pub fn number(&self) -> u64 {
        let (device, inode) = self.identity;
        inode ^ device << 40
    }

    pub fn is_sparse(&self) -> bool {
        self.allocated < self.size
    }
}

/// An open descriptor, closed on drop.
pub struct File(usize);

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

    fn open_with(path: &CStr, flags: u32) -> Result<Self> {
        let flags = (flags | O_CLOEXEC) as usize;
        // SAFETY: the path is terminated.
        unsafe {
            syscall(
                __NR_openat,
                [CURRENT_DIRECTORY, address(path), flags, 0o666],
            )
        }
        .map(Self)
    }

    pub fn descriptor(&self) -> usize {
        self.0
    }

    pub fn status(&self) -> Result<Status> {
        Status::at(self.0, c"", AT_EMPTY_PATH)
    }

    fn file_system(&self) -> Result<statfs> {
        let mut description = MaybeUninit::<statfs>::zeroed();
        // SAFETY: `statfs` is the kernel's type, all of it integers.
        unsafe {
            syscall(__NR_fstatfs, [self.0, address(description.as_mut_ptr())])?;
            Ok(description.assume_init())
        }
    }

    pub(super) fn is_on_overlay(&self) -> Result<bool> {
        Ok(self.file_system()?.f_type == OVERLAYFS_SUPER_MAGIC.into())
    }

    /// The free bytes on its disk. `None` if the file system does not say.
    pub fn free_space(&self) -> Option<usize> {
        let system = self.file_system().ok().filter(|it| it.f_blocks != 0)?;
        Some((system.f_bavail as usize).saturating_mul(system.f_bsize as usize))
    }

    /// Locks one byte for as long as this descriptor, or a mapping made from it, lasts.
    /// Returns false if somebody else has it.
    pub(super) fn try_lock(&self, byte: i64) -> Result<bool> {
        let lock = flock {
            l_type: F_WRLCK as i16,
            l_whence: SEEK_SET as i16,
            l_start: byte,
            l_len: 1,
            l_pid: 0,
        };
        // SAFETY: the kernel only reads the description of the lock.
        match unsafe { syscall(__NR_fcntl, [self.0, F_OFD_SETLK as usize, address(&lock)]) } {
            Err(Errno::WOULD_BLOCK) => Ok(false),
            other => other.map(|_| true),
        }
    }

    /// Reserves disk space where the file system can: a store to a hole on a full disk is a SIGBUS.
    pub fn allocate(&self, size: usize) -> Result<()> {
        // SAFETY: the call touches no memory.
        match without_fatal_signals(|| unsafe { syscall(__NR_fallocate, [self.0, 0, 0, size]) }) {
            Err(Errno::UNSUPPORTED) => Ok(()),
            other => other.map(drop),
        }
    }

    pub fn write_all(&self, bytes: &[u8]) -> Result<()> {
        write_all(self.0, bytes)
    }

    /// Cuts the file, or adds a hole to its end.
    pub fn set_size(&self, size: usize) -> Result<()> {
        // SAFETY: the call touches no memory.
        without_fatal_signals(|| unsafe { syscall(__NR_ftruncate, [self.0, size]) }).map(drop)
    }

    /// Writes a 0 just before `end`. Unlike `set_size`, that cannot undo another process's growth.
    pub fn reach(&self, end: usize) -> Result<()> {
        let arguments = [self.0, address(&0_u8), 1, end - 1];
        // SAFETY: the kernel reads one byte of a constant.
        without_fatal_signals(|| unsafe { syscall(__NR_pwrite64, arguments) }).map(drop)
    }

    pub fn read_exactly(&self, mut offset: usize, mut buffer: &mut [u8]) -> Result<()> {
        while !buffer.is_empty() {
            let arguments = [self.0, address(&raw mut *buffer), buffer.len(), offset];
            // SAFETY: the kernel writes only the slice.
            match unsafe { syscall(__NR_pread64, arguments) }? {
                0 => return Err(Errno::INPUT_OUTPUT),
                len => (offset, buffer) = (offset + len, &mut buffer[len..]),
            }
        }
        Ok(())
    }

    /// The first part of `range` that is not a hole, if any.
    pub fn next_data(&self, range: Range<usize>) -> Result<Option<Range<usize>>> {
        // SAFETY: the call touches no memory.
        let seek = |from, to: u32| unsafe { syscall(__NR_lseek, [self.0, from, to as usize]) };
        match seek(range.start, SEEK_DATA) {
            Ok(start) if start < range.end => {
                Ok(Some(start..seek(start, SEEK_HOLE)?.min(range.end)))
            }
            Ok(_) | Err(Errno::NO_SUCH_ADDRESS) => Ok(None),
            Err(error) => Err(error),
        }
    }
}

impl Drop for File {
    fn drop(&mut self) {
        // SAFETY: this value owns the descriptor.
        let _ = unsafe { syscall(__NR_close, [self.0]) };
    }
}
