//! Takes numbers and bytes off the front of a slice.

use object::{Endian, Endianness};

use super::ALIGNMENT;
use crate::error::{BinaryError, Result};

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct ByteOrder(pub Endianness);

pub(super) struct Cursor<'a> {
    pub rest: &'a [u8],
    /// What to say if the bytes run out, or a number is too large.
    complaint: &'static str,
}

impl<'a> Cursor<'a> {
    pub fn new(rest: &'a [u8], complaint: &'static str) -> Self {
        Self { rest, complaint }
    }

    fn error(&self) -> BinaryError {
        BinaryError::damaged(self.complaint)
    }

    #[inline]
    pub fn take(&mut self, size: u32) -> Result<&'a [u8]> {
        (self.rest.split_off(..size as usize)).ok_or_else(|| self.error())
    }

    /// What has been taken since `rest` was `earlier`.
    pub fn taken_since(&self, earlier: &'a [u8]) -> &'a [u8] {
        &earlier[..earlier.len() - self.rest.len()]
    }

    #[inline]
    fn array<const N: usize>(&mut self) -> Result<[u8; N]> {
        let (array, rest) = self.rest.split_first_chunk().ok_or_else(|| self.error())?;
        self.rest = rest;
        Ok(*array)
    }

    #[inline]
    pub fn u32(&mut self, order: ByteOrder) -> Result<u32> {
        Ok(order.0.read_u32(self.array()?))
    }

    #[inline]
    pub fn u64(&mut self, order: ByteOrder) -> Result<u64> {
        Ok(order.0.read_u64(self.array()?))
    }

    /// A ULEB128 number. The format has none above 32 bits.
    #[inline(always)]
    pub fn number(&mut self) -> Result<u32> {
        if let [byte @ ..0x80, rest @ ..] = self.rest {
            self.rest = rest;
            return Ok((*byte).into());
        }
        let number = leb128::read::unsigned(&mut self.rest).ok();
        (number.and_then(|number| number.try_into().ok())).ok_or_else(|| self.error())
    }

    /// The number of items that follow, of at least a byte each. So it is safe to allocate by.
    #[inline]
    pub fn count(&mut self) -> Result<usize> {
        let count = self.number()? as usize;
        if count > self.rest.len() {
            return Err(self.error());
        }
        Ok(count)
    }
}

/// Reads a section's items, each aligned, until its end or the first error.
pub(super) fn aligned_items<'a, T>(
    section: &'a [u8],
    complaint: &'static str,
    mut read: impl FnMut(&mut Cursor<'a>) -> Result<T>,
) -> impl Iterator<Item = Result<T>> {
    let mut offset = 0;
    std::iter::from_fn(move || {
        let rest = section.get(offset..).filter(|rest| !rest.is_empty())?;
        let mut cursor = Cursor::new(rest, complaint);
        let item = read(&mut cursor);
        let unread = if item.is_ok() { cursor.rest.len() } else { 0 };
        offset = (section.len() - unread).next_multiple_of(ALIGNMENT);
        Some(item)
    })
}
