//! The tables of option `share`, which derive a function's source counters from its group counters.
//!
//! The plugin writes one table for each function, and the linker joins them without padding:
//!
//! | Field | Form |
//! |---|---|
//! | the number of counter arrays, and the program's length | ULEB128 each |
//! | where the group counters are, then where each counter array is | `i32` each, little-endian, from the table's start |
//! | the program | see [`Operation`] |

mod program;

pub use program::{ArrayIndex, Credit, GroupIndex, Operation, run};

pub use crate::Malformed;
use crate::uleb128;

/// One function's table. Its offsets count from the start of the tables' section.
#[derive(Clone, Copy, Debug)]
pub struct Table<'a> {
    start: usize,
    groups: [u8; 4],
    arrays: &'a [[u8; 4]],
    /// For [`run`].
    pub program: &'a [u8],
}

impl<'a> Table<'a> {
    /// Writes the fields that precede the offsets, which only the linker can fill in.
    pub fn encode_lengths(arrays: usize, program: &[u8], out: &mut impl Extend<u8>) {
        uleb128::write(arrays as u64, out);
        uleb128::write(program.len() as u64, out);
    }

    /// The tables of a whole section. The first that is malformed is the last.
    pub fn all_in(section: &'a [u8]) -> impl Iterator<Item = Result<Self, Malformed>> {
        let mut rest = section;
        core::iter::from_fn(move || {
            if rest.is_empty() {
                return None;
            }
            let table = Self::take(section.len() - rest.len(), &mut rest);
            Some(table.inspect_err(|_| rest = &[]))
        })
    }

    fn take(start: usize, bytes: &mut &'a [u8]) -> Result<Self, Malformed> {
        let (arrays, program_len) = (uleb128::take_usize(bytes)?, uleb128::take_usize(bytes)?);
        let offsets = bytes.as_chunks().0.get(..=arrays).ok_or(Malformed)?;
        *bytes = &bytes[size_of_val(offsets)..];
        Ok(Self {
            start,
            groups: offsets[0],
            arrays: &offsets[1..],
            program: bytes.split_off(..program_len).ok_or(Malformed)?,
        })
    }

    /// Where the function's group counters are.
    pub fn groups_offset(&self) -> isize {
        self.in_section(self.groups)
    }

    /// Where one of its arrays of source counters is.
    pub fn array_offset(&self, array: ArrayIndex) -> Result<isize, Malformed> {
        let offset = self.arrays.get(array.0).ok_or(Malformed)?;
        Ok(self.in_section(*offset))
    }

    fn in_section(&self, offset: [u8; 4]) -> isize {
        (i32::from_le_bytes(offset) as isize).wrapping_add_unsigned(self.start)
    }
}

#[cfg(test)]
mod tests;
