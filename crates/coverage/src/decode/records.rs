//! The function records, as far as is needed to recognise one that was seen before.
//!
//! A record is its name's hash (64 bits), the size of its data (32), its function hash (64), its
//! file table's hash (64), and the data: a list of indexes into that table, then a [`Body`].

use instrlower_profdata::{FunctionHash, NameHash};

#[cfg(doc)]
use super::Body;
use super::cursor::{ByteOrder, Cursor, aligned_items};
use crate::error::{BinaryError, Result};

pub(super) const CUT_SHORT: &str = "a function's record is cut short, or has too large a number";

#[derive(Clone, Copy)]
pub(crate) struct RawRecord<'a> {
    pub name: NameHash,
    pub hash: FunctionHash,
    pub file_table: NameHash,
    data: &'a [u8],
    /// All of the above.
    pub encoded: &'a [u8],
}

pub(crate) fn records(
    section: &[u8],
    order: ByteOrder,
) -> impl Iterator<Item = Result<RawRecord<'_>>> {
    aligned_items(section, CUT_SHORT, move |cursor| {
        let start = cursor.rest;
        let (name, size) = (NameHash(cursor.u64(order)?), cursor.u32(order)?);
        Ok(RawRecord {
            name,
            hash: FunctionHash(cursor.u64(order)?),
            file_table: NameHash(cursor.u64(order)?),
            data: cursor.take(size)?,
            encoded: cursor.taken_since(start),
        })
    })
}

impl<'a> RawRecord<'a> {
    /// Fills `files` with the entries of `table` that the function uses, which it numbers from
    /// `first`. Returns its encoded body.
    pub fn split<T: Copy>(&self, first: u32, table: &[T], files: &mut Vec<T>) -> Result<&'a [u8]> {
        let mut cursor = Cursor::new(self.data, CUT_SHORT);
        files.clear();
        for _ in 0..cursor.count()? {
            let file = table.get(cursor.number()?.wrapping_sub(first) as usize);
            let missing = || BinaryError::damaged("a function's source file is not in its table");
            files.push(*file.ok_or_else(missing)?);
        }
        Ok(cursor.rest)
    }
}
