//! Splits text into the lines that matter, however an editor saved it.

use std::io::Read;

use encoding_rs_io::DecodeReaderBytesBuilder;

use super::syntax::HASH_COMMENT;
use crate::ReadError;

/// A text file's bytes without a byte-order mark, and as UTF-8 if the mark said UTF-16.
/// A lone carriage return becomes a line feed. Any other bytes pass unchanged, so names and paths
/// need not be UTF-8.
pub fn decode_text(bytes: &[u8]) -> Vec<u8> {
    let mut text = Vec::with_capacity(bytes.len());
    let mut decoder = DecodeReaderBytesBuilder::new()
        .utf8_passthru(true)
        .strip_bom(true)
        .build(bytes);
    decoder
        .read_to_end(&mut text)
        .expect("reading from memory cannot fail");
    let lone_returns =
        memchr::memchr_iter(b'\r', &text).filter(|at| text.get(at + 1) != Some(&b'\n'));
    for at in lone_returns.collect::<Vec<_>>() {
        text[at] = b'\n';
    }
    text
}

#[derive(Clone, Copy)]
pub(super) struct Line<'a> {
    pub number: usize,
    /// Trimmed, and not empty.
    pub text: &'a [u8],
    /// It is followed by the hash comment, so it is a name even if it looks like a number.
    pub is_name: bool,
}

impl Line<'_> {
    pub fn unexpected(self, wanted: &str) -> ReadError {
        let cause = format!("wanted {wanted}, found {}", self.quoted());
        ReadError::Text {
            line: self.number,
            cause,
        }
    }

    /// Its beginning, with unprintable characters escaped.
    pub fn quoted(self) -> String {
        format!(
            "{:?}",
            String::from_utf8_lossy(&self.text[..self.text.len().min(80)])
        )
    }
}

/// The lines that are neither blank nor comments.
pub(super) struct Lines<'a> {
    rest: &'a [u8],
    lines_split: usize,
    upcoming: Option<Line<'a>>,
    /// The last comment, if no field has followed it.
    pub trailing_comment: &'a [u8],
}

impl<'a> Lines<'a> {
    pub fn new(text: &'a [u8]) -> Self {
        let mut lines = Self {
            rest: text,
            lines_split: 0,
            upcoming: None,
            trailing_comment: &[],
        };
        lines.upcoming = lines.split();
        lines
    }

    pub fn peek(&self) -> Option<Line<'a>> {
        self.upcoming
    }

    pub fn next_line(&mut self) -> Option<Line<'a>> {
        let line = self.upcoming?;
        self.upcoming = self.split();
        Some(line)
    }

    pub fn expect(&mut self, wanted: &str) -> Result<Line<'a>, ReadError> {
        self.next_line().ok_or_else(|| self.truncated(wanted))
    }

    pub fn truncated(&self, wanted: &str) -> ReadError {
        let cause = format!("truncated: wanted {wanted}, found the end of the file");
        ReadError::Text {
            line: self.lines_split + 1,
            cause,
        }
    }

    fn split(&mut self) -> Option<Line<'a>> {
        while !self.rest.is_empty() {
            let end = memchr::memchr(b'\n', self.rest).map_or(self.rest.len(), |at| at + 1);
            let (line, rest) = self.rest.split_at(end);
            self.rest = rest;
            self.lines_split += 1;
            match line.trim_ascii() {
                [] => {}
                comment @ [b'#', ..] => self.trailing_comment = comment,
                text => {
                    self.trailing_comment = &[];
                    let is_name = rest.trim_ascii_start().starts_with(HASH_COMMENT.as_bytes());
                    return Some(Line {
                        number: self.lines_split,
                        text,
                        is_name,
                    });
                }
            }
        }
        None
    }
}
