//! Reads a file that may be sparse, and that a program may be changing.
//!
//! A sparse file can have any length at no cost, so memory and time follow the data that is really
//! there. The file is not mapped, since it may be truncated at any moment.

use std::fs::{File, Metadata};
use std::io::{self, ErrorKind};
use std::ops::Range;

use crate::ReadError;
use crate::bytes::WORD;

/// The smallest hole on common file systems.
const PAGE_SIZE: usize = 4096;
/// The most bytes that are read at once.
const BUFFER_SIZE: usize = 128 << 10;

/// Fills as much of `buffer` as the file has from `offset` on, and gives that part.
pub(super) fn read_up_to<'a>(
    file: &File,
    offset: u64,
    buffer: &'a mut [u8],
) -> io::Result<&'a [u8]> {
    let mut filled = 0;
    while filled < buffer.len() {
        match read_at(file, &mut buffer[filled..], offset + filled as u64) {
            Ok(0) => break,
            Ok(size) => filled += size,
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
    }
    Ok(&buffer[..filled])
}

pub(super) fn read_exact(
    file: &File,
    offset: u64,
    buffer: &mut [u8],
    section: &'static str,
) -> Result<(), ReadError> {
    let end = offset + buffer.len() as u64;
    let found = read_up_to(file, offset, buffer)?.len() as u64;
    check_within(offset..end, offset + found, section)
}

/// Checks that a file of this `length` has all of `range`.
pub(super) fn check_within(
    range: Range<u64>,
    length: u64,
    section: &'static str,
) -> Result<(), ReadError> {
    if range.end <= length {
        return Ok(());
    }
    Err(ReadError::Truncated {
        section,
        offset: range.start,
        wanted: range.end - range.start,
        found: length.saturating_sub(range.start),
    })
}

/// Reads `range` into memory. Gives `None` as soon as its pages of zeros, which may be holes, have
/// more bytes than `most_zeros` allows for the other bytes so far.
pub(super) fn read_unless_hollow(
    file: &File,
    range: Range<u64>,
    section: &'static str,
    most_zeros: impl Fn(u64) -> u64,
) -> Result<Option<Vec<u8>>, ReadError> {
    let (mut bytes, mut zeros) = (Vec::new(), 0);
    for offset in range.clone().step_by(BUFFER_SIZE) {
        let start = bytes.len();
        bytes.resize(start + at_most(BUFFER_SIZE, range.end - offset), 0);
        read_exact(file, offset, &mut bytes[start..], section)?;
        let pages = bytes[start..].as_chunks().0.iter();
        zeros += (pages.filter(|&page| *page == [0; PAGE_SIZE]).count() * PAGE_SIZE) as u64;
        if zeros > most_zeros(bytes.len() as u64 - zeros) {
            return Ok(None);
        }
    }
    Ok(Some(bytes))
}

/// A stretch of a file. Positions are in words, from the start of the range that is scanned.
pub(super) enum Stretch<'a> {
    Data { start: u64, words: &'a [[u8; WORD]] },
    Hole(Range<u64>),
}

/// Goes through ranges of one file with a fixed buffer, and does not read their holes.
pub(super) struct Scanner<'a> {
    file: &'a File,
    buffer: Vec<u8>,
}

impl<'a> Scanner<'a> {
    pub fn new(file: &'a File) -> Self {
        let buffer = Vec::new();
        Self { file, buffer }
    }

    /// Visits all of `range`, which is whole words, in order. Data may be zeros too.
    ///
    /// It never asks where data ends: on tmpfs the answer takes time in proportion to its distance,
    /// and in a file whose holes were filled it is always the file's end. Instead, reads start
    /// small after each hole, and double.
    pub fn scan(
        &mut self,
        range: Range<u64>,
        section: &'static str,
        mut visit: impl FnMut(Stretch),
    ) -> Result<(), ReadError> {
        self.buffer.resize(BUFFER_SIZE, 0);
        let in_words = |offset: u64| (offset - range.start) / WORD as u64;
        let (mut offset, mut step) = (range.start, PAGE_SIZE);
        while offset < range.end {
            let data = match next_data(self.file, offset) {
                Some(data) => data.clamp(offset, range.end),
                // Either the file ends in a hole, or it has been cut.
                None => {
                    check_within(range.clone(), self.file.metadata()?.len(), section)?;
                    range.end
                }
            };
            let hole = in_words(offset)..in_words(data);
            if !hole.is_empty() {
                (offset, step) = (range.start + hole.end * WORD as u64, PAGE_SIZE);
                visit(Stretch::Hole(hole));
            }
            let bytes = &mut self.buffer[..at_most(step, range.end - offset)];
            read_exact(self.file, offset, bytes, section)?;
            visit(Stretch::Data {
                start: in_words(offset),
                words: bytes.as_chunks().0,
            });
            offset += bytes.len() as u64;
            step = (2 * step).min(BUFFER_SIZE);
        }
        Ok(())
    }
}

fn at_most(limit: usize, size: u64) -> usize {
    size.min(limit as u64) as usize
}

/// A file's size without its holes, where the system tells.
pub(crate) fn stored_size(metadata: &Metadata) -> u64 {
    // Some file systems give no blocks to a small or new file.
    #[cfg(unix)]
    let most = (std::os::unix::fs::MetadataExt::blocks(metadata).saturating_mul(512))
        .max(PAGE_SIZE as u64);
    #[cfg(not(unix))]
    let most = u64::MAX;
    metadata.len().min(most)
}

#[cfg(unix)]
fn read_at(file: &File, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
    std::os::unix::fs::FileExt::read_at(file, buffer, offset)
}

#[cfg(not(unix))]
fn read_at(mut file: &File, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
    io::Seek::seek(&mut file, io::SeekFrom::Start(offset))?;
    io::Read::read(&mut file, buffer)
}

/// Where the first data at or after `offset` is, if there is any. A file system that cannot tell
/// has data everywhere.
#[cfg(any(target_os = "linux", target_os = "freebsd", target_vendor = "apple"))]
fn next_data(file: &File, offset: u64) -> Option<u64> {
    match rustix::fs::seek(file, rustix::fs::SeekFrom::Data(offset)) {
        Err(rustix::io::Errno::NXIO) => None,
        found => Some(found.unwrap_or(offset)),
    }
}

#[cfg(not(any(target_os = "linux", target_os = "freebsd", target_vendor = "apple")))]
fn next_data(_: &File, offset: u64) -> Option<u64> {
    Some(offset)
}
