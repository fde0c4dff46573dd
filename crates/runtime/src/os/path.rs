//! Directories, and the names of files.

use core::ffi::CStr;

use linux_raw_sys::general::*;

use super::file::{CURRENT_DIRECTORY, Status};
use super::syscall::{Errno, Result, address, syscall};
use super::text::Text;

/// `None` if it has no absolute path, as when it has been removed or lies outside the root.
pub fn current_directory(buffer: &mut [u8]) -> Option<&[u8]> {
    let arguments = [address(&raw mut *buffer), buffer.len()];
    // SAFETY: the kernel writes only the slice.
    let len_with_terminator = unsafe { syscall(__NR_getcwd, arguments) }.ok()?;
    Some(&buffer[..len_with_terminator.checked_sub(1)?]).filter(|path| path.starts_with(b"/"))
}

fn make_directory(path: &CStr, mode: u32) -> Result<()> {
    // SAFETY: the path is terminated.
    unsafe {
        syscall(
            __NR_mkdirat,
            [CURRENT_DIRECTORY, address(path), mode as usize],
        )
    }
    .map(drop)
}

/// Makes every directory that a slash follows in `path`, and returns the last.
pub fn make_directories<'a>(path: &[u8], mode: u32, scratch: &'a mut Text) -> Result<&'a CStr> {
    let mut failure = Ok(());
    scratch.clear().push(b".");
    for end in (0..path.len()).filter(|&index| path[index] == b'/') {
        match make_directory(scratch.clear().push(&path[..=end]).as_c_str()?, mode) {
            Ok(()) | Err(Errno::EXISTS) => failure = Ok(()),
            Err(error) => failure = failure.and(Err(error)),
        }
    }
    // A sandbox may refuse even to say that a directory exists.
    let directory = scratch.as_c_str()?;
    failure.or_else(|error| Status::of(directory).map(drop).map_err(|_| error))?;
    Ok(directory)
}

/// Writes `path` so that it means the same after the process has changed its directory.
pub fn write_absolute(path: &[u8], out: &mut Text) {
    if !path.starts_with(b"/") && out.fill(|room| Some(current_directory(room)?.len())) {
        out.push(b"/");
    }
    out.push(path.strip_prefix(b"./").unwrap_or(path));
}

/// Writes where a symbolic link leads, and tells whether it could.
pub fn write_target(link: &CStr, out: &mut Text) -> bool {
    out.fill(|room| {
        let arguments = [
            CURRENT_DIRECTORY,
            address(link),
            address(&raw mut *room),
            room.len(),
        ];
        // SAFETY: the path is terminated, and the kernel writes only the slice.
        unsafe { syscall(__NR_readlinkat, arguments) }.ok()
    })
}

pub fn remove(path: &CStr) {
    // SAFETY: the path is terminated.
    let _ = unsafe { syscall(__NR_unlinkat, [CURRENT_DIRECTORY, address(path), 0]) };
}

pub fn truncate(path: &CStr, size: usize) -> Result<()> {
    // SAFETY: the path is terminated.
    unsafe { syscall(__NR_truncate, [address(path), size]) }.map(drop)
}

/// Identifies the directory that a path starts from.
pub fn origin(path: &[u8]) -> Result<(u64, u64)> {
    Ok(Status::of(if path.starts_with(b"/") { c"/" } else { c"." })?.identity)
}

/// Gives the file that `existing` leads to a further name, unless that name is taken.
pub fn link(existing: &CStr, new: &CStr) -> Result<()> {
    let arguments = two_paths(existing, new, AT_SYMLINK_FOLLOW);
    // SAFETY: both paths are terminated.
    unsafe { syscall(__NR_linkat, arguments) }.map(drop)
}

/// Renames a file, unless the new name is taken.
pub fn rename(old: &CStr, new: &CStr) -> Result<()> {
    let arguments = two_paths(old, new, RENAME_NOREPLACE);
    // SAFETY: both paths are terminated.
    unsafe { syscall(__NR_renameat2, arguments) }.map(drop)
}

/// Renames a file, in place of any that has the new name.
pub fn replace(old: &CStr, new: &CStr) -> Result<()> {
    // A plain renaming over a file makes ext4 start writing to the disk at once.
    // SAFETY: both paths are terminated.
    match unsafe { syscall(__NR_renameat2, two_paths(old, new, RENAME_EXCHANGE)) } {
        Ok(_) => remove(old),
        // SAFETY: as above.
        Err(_) => _ = unsafe { syscall(__NR_renameat, two_paths(old, new, 0)) }?,
    }
    Ok(())
}

fn two_paths(old: &CStr, new: &CStr, flags: u32) -> [usize; 5] {
    let here = CURRENT_DIRECTORY;
    [here, address(old), here, address(new), flags as usize]
}
