//! The fixed strings that the text reader and writer share.

/// Stands for a call target or vtable whose name is not known.
pub(super) const EXTERNAL_SYMBOL: &[u8] = b"** External Symbol **";

// The grammar ignores comments, but these reveal a truncated file
// or a name that looks like a field.
pub(super) const HASH_COMMENT: &str = "# Func Hash:";
pub(super) const BITMAP_COMMENT: &str = "# Num Bitmap Bytes:";
pub(super) const VALUE_KINDS_COMMENT: &str = "# Num Value Kinds:";
