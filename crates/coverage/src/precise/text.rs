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
            let bytes = path.is_file().then(|| fs::read(path).ok())??;
            let starts = memchr::memchr_iter(b'\n', &bytes).map(|end| end + 1);
            let line_starts = [0].into_iter().chain(starts).collect();
            Some(Arc::new(Text { bytes, line_starts }))
        };
        let mut texts = self.read.lock().unwrap_or_else(PoisonError::into_inner);
        texts.entry(source.into()).or_insert_with(read).clone()
    }
}

impl Text {
    /// The closing parenthesis of what looks like a call, a macro's use or a `throw` at this place, if that is
    /// on a later line, up to `last_line`. A block among the arguments is no part of it.
    pub(super) fn end_of_call(&self, call: Position, last_line: u32) -> Option<Position> {
        let start = self.line_starts.get(call.line.checked_sub(1)? as usize)?
            + call.column.checked_sub(1)? as usize;
        let end = self.line_starts.get(last_line as usize).copied();
        let text = self.bytes.get(start..end.unwrap_or(self.bytes.len()))?;
        let is_in_name = |byte: &u8| byte.is_ascii_alphanumeric() || b"_:<>! \t\r\n".contains(byte);
        let mut at = text.iter().position(|byte| !is_in_name(byte))?;
        if text[at] != b'(' || matches!(text[0], b'<' | b'>' | b':' | b'!') {
            return None;
        }
        let mut depth = 0;
        loop {
            let past = |skipped: usize, closing: &[u8]| {
                Some(
                    skipped
                        + memchr::memmem::find(text.get(at + skipped..)?, closing)?
                        + closing.len(),
                )
            };
            at += match *text.get(at..)? {
                [b'{', ..] => break,
                [b')', ..] if depth == 1 => break,
                [bracket @ (b'(' | b')'), ..] => {
                    depth += if bracket == b'(' { 1 } else { -1 };
                    1
                }
                [b'/', b'/', ..] => past(2, b"\n")?,
                [b'/', b'*', ..] => past(2, b"*/")?,
                [b'\'', b'\\', ..] => past(3, b"'")?,
                [b'\'', _, b'\'', ..] => 3,
                [b'"', ..] => string_length(&text[at..])?,
                _ => 1,
            };
        }
        let line = self.line_starts.partition_point(|&it| it <= start + at);
        (line > call.line as usize).then(|| Position {
            line: line as u32,
            column: (start + at - self.line_starts[line - 1] + 1) as u32,
        })
    }
}

fn string_length(text: &[u8]) -> Option<usize> {
    let mut at = 1;
    while *text.get(at)? != b'"' {
        at += if text[at] == b'\\' { 2 } else { 1 };
    }
    Some(at + 1)
}
