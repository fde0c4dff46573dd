//! What option `precise` adds for each function: a second record in the profile, and a table in the
//! binary. docs/precise.md explains them.
//!
//! A *piece* is code that runs from its start to its end or to a call, with no branch in or out.
//!
//! # The record
//!
//! It is called [`RecordName`], and its hash is its table's `layout`. It has a counter for each piece that
//! [`IS_COUNTED`], in order, and then one for each of the function's own counters. No code counts in
//! those. A store's reader puts there what it has repeated for forked children.
//!
//! # The table
//!
//! Tables follow one another in the section `pieces`, with any number of zero bytes between them.
//!
//! | Field | Form |
//! |---|---|
//! | [`VERSION`] | a byte |
//! | The function's name hash and hash, and `layout`, a digest of the body | 8 bytes each, little-endian |
//! | The size of the body | ULEB128 |
//!
//! All of the body is ULEB128 numbers, and a *list* is a length and that many items.
//!
//! | Field | Form |
//! |---|---|
//! | The name of the function's file, without directories | a list of bytes |
//! | How many counters the function has | a number |
//! | Its pieces, the entry first, and each before its successors unless in a loop | a list |
//!
//! | Field of a piece | Form |
//! |---|---|
//! | Any of [`IS_COUNTED`] and [`RETURNS`] | a number |
//! | The pieces that can follow | a list of their indexes |
//! | The function's counters that it increments | a list of their indexes |
//! | Where its instructions are in the file, with its last one last | a list of lines and columns |

use core::fmt;

/// The first byte of a table.
pub const VERSION: u8 = 1;

/// The piece has a counter. Otherwise it runs as often as the pieces before it together, all of which
/// come earlier and lead nowhere else.
pub const IS_COUNTED: u64 = 1;
/// The piece ends in the function's normal return.
pub const RETURNS: u64 = 2;

/// How the name of every such record begins.
pub const RECORD_PREFIX: &str = "instrlower.precise.";

/// Says whose second record it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RecordName {
    /// The hash of the function's name.
    pub name_hash: u64,
    /// The function's own hash.
    pub hash: u64,
}

impl RecordName {
    /// `None` for any other record's name.
    pub fn parse(name: &[u8]) -> Option<Self> {
        let numbers = str::from_utf8(name.strip_prefix(RECORD_PREFIX.as_bytes())?).ok()?;
        let (name_hash, hash) = numbers.split_once('.')?;
        Some(Self {
            name_hash: u64::from_str_radix(name_hash, 16).ok()?,
            hash: u64::from_str_radix(hash, 16).ok()?,
        })
    }
}

impl fmt::Display for RecordName {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{RECORD_PREFIX}{:x}.{:x}", self.name_hash, self.hash)
    }
}
