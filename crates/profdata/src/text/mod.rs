//! Text profiles: header keywords, optional traces, then functions, one field to a line.

mod lines;
mod read;
mod write;

pub use lines::decode_text;
pub(crate) use read::read;
pub(crate) use write::{nameless_references, write};

/// Stands for a call target or vtable whose name is not known.
const EXTERNAL_SYMBOL: &[u8] = b"** External Symbol **";

// Comments mean nothing in the grammar, but these ones tell a cut file or an odd name.
const HASH_COMMENT: &str = "# Func Hash:";
const BITMAP_COMMENT: &str = "# Num Bitmap Bytes:";
const VALUE_KINDS_COMMENT: &str = "# Num Value Kinds:";
