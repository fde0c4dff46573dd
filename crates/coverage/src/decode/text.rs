//! Text that may be compressed: the names of functions, and of files.

use std::borrow::Cow;
use std::io::Read;
use std::ops::Range;

use flate2::bufread::ZlibDecoder;

use super::cursor::Cursor;
use crate::error::{BinaryError, Result};

/// The memory that a binary's names may still take once unpacked. It stops decompression bombs.
pub(crate) struct Budget(u64);

impl Budget {
    pub fn for_size(mapping_size: u64) -> Self {
        Self(mapping_size.saturating_mul(100).saturating_add(16 << 20))
    }

    pub fn spend(&mut self, bytes: usize) -> Result<()> {
        const CAUSE: &str = "its names claim over 100 times its size plus 16 MiB";
        self.0 = (self.0.checked_sub(bytes as u64)).ok_or_else(|| BinaryError::damaged(CAUSE))?;
        Ok(())
    }
}

/// Two lengths, plain and compressed (0 if it is not), and then the bytes.
pub(crate) struct Chunk<'a> {
    /// All of that, by which a chunk is recognised in another binary.
    pub encoded: &'a [u8],
    stored: &'a [u8],
    /// `None` if it is not compressed.
    plain_size: Option<u32>,
}

impl<'a> Chunk<'a> {
    pub(super) fn read(cursor: &mut Cursor<'a>) -> Result<Self> {
        let start = cursor.rest;
        let (stored, plain_size) = match (cursor.number()?, cursor.number()?) {
            (plain, 0) => (cursor.take(plain)?, None),
            (plain, compressed) => (cursor.take(compressed)?, Some(plain)),
        };
        Ok(Self {
            encoded: cursor.taken_since(start),
            stored,
            plain_size,
        })
    }

    pub fn unpack(&self, budget: &mut Budget) -> Result<Cow<'a, [u8]>> {
        let Some(size) = self.plain_size else {
            return Ok(Cow::Borrowed(self.stored));
        };
        budget.spend(size as usize)?;
        // No stream inflates to more than this multiple of its size.
        const DEFLATE_RATIO: usize = 1032;
        let mut plain = Vec::with_capacity((size as usize).min(DEFLATE_RATIO * self.stored.len()));
        let mut decoder = ZlibDecoder::new(self.stored).take(u64::from(size) + 1);
        match decoder.read_to_end(&mut plain) {
            Ok(found) if found == size as usize => Ok(Cow::Owned(plain)),
            _ => Err(BinaryError::damaged("compressed names do not unpack")),
        }
    }
}

/// The chunks of a name section: one for each translation unit, with any number of zeros between.
pub(crate) fn name_chunks(section: &[u8]) -> Result<Vec<Chunk<'_>>> {
    let mut cursor = Cursor::new(section, "the function names are cut short");
    let mut chunks = Vec::new();
    while let Some(start) = cursor.rest.iter().position(|&byte| byte != 0) {
        cursor.rest = &cursor.rest[start..];
        chunks.push(Chunk::read(&mut cursor)?);
    }
    Ok(chunks)
}

/// Where each name lies in an unpacked chunk.
pub(crate) fn split_names(names: &[u8]) -> impl Iterator<Item = Range<usize>> {
    const SEPARATOR: u8 = 1;
    let mut start = 0;
    let ends = memchr::memchr_iter(SEPARATOR, names).chain([names.len()]);
    ends.map(move |end| std::mem::replace(&mut start, end + 1)..end)
        .filter(|name| !name.is_empty())
}
