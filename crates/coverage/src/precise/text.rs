//! Finds where a call ends in the source, which debug information does not say.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use foldhash::HashMap;

use crate::Position;

/// The sources of the functions that were left abruptly. Each is read once.
#[derive(Debug, Default)]
pub(crate) struct Texts {
    /// Where some of them are to be read instead.
    pub copies: HashMap<PathBuf, PathBuf>,
    read: Mutex<HashMap<PathBuf, Option<Arc<Text>>>>,
}

#[derive(Debug)]
pub(crate) struct Text {
    bytes: Vec<u8>,
    line_starts: Vec<usize>,
}

impl Texts {
    /// `None` if it cannot be read. A call then ends with the last of its arguments that has code.
    pub(super) fn get(&self, source: &Path) -> Option<Arc<Text>> {
        let read = || {
            let path = self.copies.get(source).map_or(source, PathBuf::as_path);
            let mut bytes = path.is_file().then(|| fs::read(path).ok())??;
            // For clang, unlike rustc, a CR alone ends a line.
            if source.extension().is_none_or(|it| it != "rs") {
                for at in Vec::from_iter(memchr::memchr_iter(b'\r', &bytes)) {
                    if bytes.get(at + 1) != Some(&b'\n') {
                        bytes[at] = b'\n';
                    }
                }
            }
            let starts = memchr::memchr_iter(b'\n', &bytes).map(|end| end + 1);
            let line_starts = [0].into_iter().chain(starts).collect();
            Some(Arc::new(Text { bytes, line_starts }))
        };
        let mut texts = self.read.lock().unwrap_or_else(PoisonError::into_inner);
        texts.entry(source.into()).or_insert_with(read).clone()
    }
}

impl Text {
    /// The closing bracket of what looks like a call, a macro's use or a `throw` at this place, up to
    /// `last_line`. Statements among the arguments are no part of it.
    pub(super) fn end_of_call(&self, call: Position, last_line: u32) -> Option<Position> {
        let start = self.line_starts.get(call.line.checked_sub(1)? as usize)?
            + call.column.checked_sub(1)? as usize;
        let end = self.line_starts.get(last_line as usize).copied();
        let text = self.bytes.get(start..end.unwrap_or(self.bytes.len()))?;
        let at = start + end_of_arguments(text, start_of_arguments(text)?)?;
        let line = self.line_starts.partition_point(|&it| it <= at);
        Some(Position {
            line: line as u32,
            column: (at - self.line_starts[line - 1] + 1) as u32,
        })
    }
}

/// The opening bracket after a name, which may have a path and template arguments.
fn start_of_arguments(text: &[u8]) -> Option<usize> {
    let mut angles = 0;
    for (at, &byte) in text.iter().enumerate() {
        match byte {
            b'(' if angles <= 0 => return Some(at),
            // A block's brace has a space before it, and a constructor's has none.
            b'{' if at > 0 && !text[at - 1].is_ascii_whitespace() => return Some(at),
            b'<' if at > 0 => angles += 1,
            b'>' if at > 0 => angles -= 1,
            b',' | b'*' | b'&' | b'(' | b')' if angles > 0 => {}
            b':' | b'!' if at > 0 => {}
            _ if byte == b'_' || byte.is_ascii_alphanumeric() || byte.is_ascii_whitespace() => {}
            _ => break,
        }
    }
    None
}

fn end_of_arguments(text: &[u8], mut at: usize) -> Option<usize> {
    let mut open = Vec::new();
    loop {
        let past = |skipped: usize, closing: &[u8]| {
            let length = memchr::memmem::find(text.get(at + skipped..)?, closing)?;
            Some(skipped + length + closing.len())
        };
        at += match *text.get(at..)? {
            [b'(' | b'[' | b'{', ..] => {
                open.push(at);
                1
            }
            [b')' | b']' | b'}', ref rest @ ..] => {
                open.pop();
                // In `(*f)(x)`, the arguments are still to come.
                if open.is_empty() && !rest.starts_with(b"(") {
                    return Some(at);
                }
                1
            }
            [b';', ..] if text[*open.last()?] != b'[' => {
                return open.into_iter().find(|&it| text[it] == b'{');
            }
            [b'/', b'/', ..] => past(2, b"\n")?,
            [b'/', b'*', ..] => past(2, b"*/")?,
            [b'\'', b'\\', ..] => past(3, b"'")?,
            [b'\'', _, b'\'', ..] => 3,
            [b'R', b'"', ref rest @ ..] => {
                let delimiter = &rest[..memchr::memchr(b'(', rest)?];
                past(2, &[b")", delimiter, b"\""].concat())?
            }
            [b'r', ref rest @ ..] if rest.iter().find(|&&it| it != b'#') == Some(&b'"') => {
                let hashes = &rest[..memchr::memchr(b'"', rest)?];
                past(hashes.len() + 2, &[b"\"", hashes].concat())?
            }
            [b'"', ..] => string_length(&text[at..])?,
            _ => 1,
        };
    }
}

fn string_length(text: &[u8]) -> Option<usize> {
    let mut at = 1;
    while *text.get(at)? != b'"' {
        at += if text[at] == b'\\' { 2 } else { 1 };
    }
    Some(at + 1)
}
