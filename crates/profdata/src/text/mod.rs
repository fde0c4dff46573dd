//! Text profiles: header keywords, optional traces, then functions, one field to a line.

mod lines;
mod read;
mod syntax;
mod write;

pub use lines::decode_text;
#[cfg(feature = "memprof")]
pub(crate) use read::any_radix;
pub(crate) use read::read;
pub use write::TextWriter;
pub(crate) use write::{count_unresolved_hashes, write};
