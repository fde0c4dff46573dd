//! A process's value profiles, with the addresses that give them a meaning.
//!
//! They are a row of [`Item`]s. Each is ULEB128 numbers: its code, and then its fields in order.

use crate::{Malformed, uleb128};

/// A `record` is an index among the function records of the build's raw profile.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "the fields are described with their variants")]
pub enum Item {
    /// Code 0. A value that a site has seen, and how often. A function's sites are numbered through
    /// all kinds. A site's values are in the order in which LLVM's runtime would write them.
    Seen {
        record: u64,
        site: u64,
        value: u64,
        count: u64,
    },
    /// Code 1. Where a function was loaded. One that no site has seen may be left out.
    Function { record: u64, address: u64 },
    /// Code 2. Where a vtable was loaded, as in a raw profile's vtable record.
    VTable {
        name_hash: u64,
        address: u64,
        size: u64,
    },
}

impl Item {
    /// Appends the item.
    pub fn encode(self, out: &mut impl Extend<u8>) {
        let mut write = |numbers: &[u64]| {
            for &number in numbers {
                uleb128::write(number, out);
            }
        };
        match self {
            Self::Seen {
                record,
                site,
                value,
                count,
            } => write(&[0, record, site, value, count]),
            Self::Function { record, address } => write(&[1, record, address]),
            Self::VTable {
                name_hash,
                address,
                size,
            } => write(&[2, name_hash, address, size]),
        }
    }

    /// The items of a block. The first that is malformed is the last.
    pub fn all_in(mut bytes: &[u8]) -> impl Iterator<Item = Result<Self, Malformed>> {
        core::iter::from_fn(move || {
            (!bytes.is_empty()).then(|| Self::take(&mut bytes).inspect_err(|_| bytes = &[]))
        })
    }

    fn take(bytes: &mut &[u8]) -> Result<Self, Malformed> {
        let mut next = || uleb128::take(bytes);
        Ok(match next()? {
            0 => Self::Seen {
                record: next()?,
                site: next()?,
                value: next()?,
                count: next()?,
            },
            1 => Self::Function {
                record: next()?,
                address: next()?,
            },
            2 => Self::VTable {
                name_hash: next()?,
                address: next()?,
                size: next()?,
            },
            _ => return Err(Malformed),
        })
    }
}
