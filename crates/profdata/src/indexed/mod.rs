//! Indexed profiles, which compilers and `llvm-cov` read.
//!
//! A file is, little-endian: header, summary, context-sensitive summary, the buckets of a hash
//! table of names, the table of bucket offsets, a heap profile, binary ids, vtable names and traces.

mod header;
mod names;
mod order;
mod read;
mod table;
mod write;

pub(crate) use header::{Layout, has_magic};
pub(crate) use names::VerifiedNames;
pub(crate) use order::{Buckets, bucket_count};
pub(crate) use read::read;
pub(crate) use write::write;
