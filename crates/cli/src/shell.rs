//! Text for a POSIX shell.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};

/// Quotes each word, and joins them with spaces.
pub fn join(words: impl IntoIterator<Item = impl AsRef<OsStr>>) -> OsString {
    let words = Vec::from_iter(words);
    let bytes = words.iter().map(|word| word.as_ref().as_bytes());
    let joined = shlex::bytes::Quoter::new().allow_nul(true).join(bytes);
    OsString::from_vec(joined.expect("only NUL can be refused"))
}

/// An option and its value, as one word.
pub fn joined(option: &str, value: impl AsRef<OsStr>) -> OsString {
    [option.as_ref(), value.as_ref()].join(OsStr::new(""))
}

/// `None` if a quotation is not closed.
pub fn split(text: &OsStr) -> Option<Vec<OsString>> {
    let words = shlex::bytes::split(text.as_bytes())?;
    Some(words.into_iter().map(OsString::from_vec).collect())
}

/// Whether the word means the same without quotes, to a shell and to `make`.
pub fn is_plain(word: impl AsRef<OsStr>) -> bool {
    (word.as_ref().as_bytes().iter()).all(|it| it.is_ascii_alphanumeric() || b"/._-+".contains(it))
}
