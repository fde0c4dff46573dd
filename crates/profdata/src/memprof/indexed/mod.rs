//! The MemProf section of an indexed profile. It is little-endian, and its offsets count from the
//! start of the file.
//!
//! | Versions | Parts, in order |
//! |---|---|
//! | 0, 1 | header, schema, table of records, table of frames |
//! | 2 | the same, then a table of stacks |
//! | 3 | header, schema, array of frames, radix tree of stacks, table of records |
//! | 4 | header, summary, the same parts as in 3, then the data access profile if there is one |
//!
//! A record is its number of allocation sites, a stack and a block for each, its number of call
//! sites, and for each of those a stack and, from version 4, a counted list of callees. A stack is
//! given as a counted list of frame keys in versions 0 and 1, as its key in version 2, and from
//! then on as a 32-bit index into the radix tree.

mod data_access;
mod header;
mod radix_tree;
mod read;
mod table;
mod write;

pub(crate) use read::read;
pub(crate) use write::write;

/// A frame is a function's hash, a line offset, a column and a byte that says if it was inlined.
const FRAME_SIZE: usize = 8 + 4 + 4 + 1;

// What errors call the parts.
const HEADER: &str = "MemProf header";
const RECORDS: &str = "MemProf records";
const FRAMES: &str = "MemProf frames";
const STACKS: &str = "MemProf call stacks";
