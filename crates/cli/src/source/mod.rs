//! A source file's text, in the lines and columns that its compiler counted.

mod lexer;
#[cfg(test)]
mod tests;

use std::io;
use std::ops::Range;
use std::path::Path;

pub use lexer::{Language, Token, lex};

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

#[derive(Default)]
pub struct Source {
    bytes: Vec<u8>,
    /// One for each byte.
    tokens: Vec<Token>,
    /// Without their line ends.
    lines: Vec<Range<usize>>,
    /// The columns of the first line that a byte order mark takes.
    hidden_columns: usize,
}

#[derive(Default)]
pub struct SourceLine<'a> {
    pub bytes: &'a [u8],
    pub tokens: &'a [Token],
    hidden_columns: usize,
}

impl Source {
    pub fn read(path: &Path) -> io::Result<Self> {
        // A compiler can read from a pipe or a terminal, on which we would wait for ever.
        if !path.metadata()?.is_file() {
            return Err(io::Error::other("it is not a regular file"));
        }
        Ok(Self::new(std::fs::read(path)?, Language::of(path)))
    }

    /// Unlike rustc, clang gives columns to a byte order mark, and ends a line at a lone CR.
    pub fn new(mut bytes: Vec<u8>, language: Language) -> Self {
        let is_clang = language != Language::Rust;
        let mut hidden_columns = 0;
        if bytes.starts_with(BYTE_ORDER_MARK) {
            bytes.drain(..BYTE_ORDER_MARK.len());
            hidden_columns = usize::from(is_clang) * BYTE_ORDER_MARK.len();
        }
        let (mut lines, mut start) = (Vec::new(), 0);
        for end in memchr::memchr2_iter(b'\n', b'\r', &bytes) {
            let size = match bytes[end..] {
                _ if end < start => continue,
                [b'\r', b'\n', ..] => 2,
                [b'\r', ..] if !is_clang => continue,
                _ => 1,
            };
            lines.push(start..end);
            start = end + size;
        }
        if start < bytes.len() {
            lines.push(start..bytes.len());
        }
        let each_byte = |(token, range): (Token, Range<usize>)| range.map(move |_| token);
        Self {
            tokens: lex(&bytes, language).flat_map(each_byte).collect(),
            bytes,
            lines,
            hidden_columns,
        }
    }

    /// Without a byte order mark.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// Where a line and column are in `bytes`, or else the nearest place.
    pub fn offset(&self, line: u32, column: u32) -> usize {
        match self.lines.get(line.saturating_sub(1) as usize) {
            Some(range) => range.start + self.line(line).offset(column),
            None => self.bytes.len(),
        }
    }

    /// The number of the line that has this offset.
    pub fn line_at(&self, offset: usize) -> u32 {
        self.lines
            .partition_point(|line| line.start <= offset)
            .max(1) as u32
    }

    pub fn line_count(&self) -> u32 {
        self.lines.len().try_into().unwrap_or(u32::MAX)
    }

    /// Lines are numbered from 1. One that the file does not have is empty.
    pub fn line(&self, number: u32) -> SourceLine<'_> {
        let range = (number.checked_sub(1)).and_then(|index| self.lines.get(index as usize));
        range.map_or_else(SourceLine::default, |range| SourceLine {
            bytes: &self.bytes[range.clone()],
            tokens: &self.tokens[range.clone()],
            hidden_columns: if number == 1 { self.hidden_columns } else { 0 },
        })
    }
}

impl SourceLine<'_> {
    pub fn is_code(&self, offset: usize) -> bool {
        !self.bytes[offset].is_ascii_whitespace() && self.tokens[offset] != Token::Comment
    }

    /// Where a column is in `bytes`, or else the nearer end.
    pub fn offset(&self, column: u32) -> usize {
        ((column as usize).saturating_sub(1 + self.hidden_columns)).min(self.bytes.len())
    }
}
