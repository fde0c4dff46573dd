//! A source file reduced to what a compiler heeds, with its brackets paired.

use std::collections::HashMap;
use std::ops::Range;

use instrlower_coverage::Position;

use crate::source::{Language, Source, Token, lex};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Class {
    Plain,
    /// A string or a character.
    Literal,
    /// What reaches beyond any function that it is in: a directive of C's preprocessor, or a comment that
    /// rustdoc may take a test from.
    Directive,
}

/// Comments are white space here, and a run of that is one space. Places in it are called *indexes*, and
/// those in the source *offsets*.
pub struct Code {
    pub language: Language,
    pub source: Source,
    pub bytes: Vec<u8>,
    pub classes: Vec<Class>,
    pub offsets: Vec<usize>,
    /// For the index of a bracket, that of its partner.
    partners: HashMap<usize, usize>,
}

impl Code {
    pub fn new(text: &[u8], language: Language) -> Self {
        let is_in_line_end = |at: usize| text[at..].starts_with(b"\r\n");
        let unix = (0..text.len())
            .filter(|&at| !is_in_line_end(at))
            .map(|at| text[at]);
        let mut code = Self {
            language,
            source: Source::new(unix.collect(), language),
            bytes: Vec::new(),
            classes: Vec::new(),
            offsets: Vec::new(),
            partners: HashMap::new(),
        };
        code.reduce();
        for brackets in [b"{}", b"()", b"[]"] {
            code.pair(*brackets);
        }
        code
    }

    fn reduce(&mut self) {
        let (text, is_rust) = (self.source.bytes(), self.language == Language::Rust);
        let mut push = |byte: u8, class: Class, offset: usize| {
            // Space at either end of the file means as little as space after a directive.
            let follows_space = self.bytes.last().is_none_or(|last| b" \n".contains(last));
            if byte != b' ' || !follows_space || class == Class::Literal {
                self.bytes.push(byte);
                self.classes.push(class);
                self.offsets.push(offset);
            }
        };
        let mut is_in_directive = false;
        for (token, Range { start, end }) in lex(text, self.language) {
            let piece = &text[start..end];
            let is_documentation = matches!(
                piece,
                [_, b'/', b'/' | b'!', ..] | [_, b'*', b'*' | b'!', ..]
            ) && !piece.starts_with(b"////");
            is_in_directive |= !is_rust && token == Token::Macro;
            let class = match token {
                Token::Comment if is_rust && is_documentation => Class::Directive,
                _ if is_in_directive => Class::Directive,
                Token::String => Class::Literal,
                _ => Class::Plain,
            };
            let is_space = match token {
                Token::Comment => class == Class::Plain || is_in_directive,
                _ => piece.iter().all(u8::is_ascii_whitespace),
            };
            let ends_line = piece.ends_with(b"\n") && !text[..end].ends_with(b"\\\n");
            if !is_space {
                (start..end).for_each(|at| push(text[at], class, at));
            } else if !(is_in_directive && ends_line) {
                push(b' ', class, start);
            }
            if is_in_directive && ends_line {
                is_in_directive = false;
                push(b'\n', class, end - 1);
            }
        }
        match is_in_directive {
            true => push(b'\n', Class::Directive, text.len()),
            false => push(b' ', Class::Plain, text.len()),
        }
    }

    fn pair(&mut self, [opening, closing]: [u8; 2]) {
        let mut open = Vec::new();
        for index in 0..self.bytes.len() {
            if self.plain(index) == Some(opening) {
                open.push(index);
            } else if self.plain(index) == Some(closing)
                && let Some(partner) = open.pop()
            {
                self.partners.extend([(index, partner), (partner, index)]);
            }
        }
    }

    /// The byte at an index, unless it is in a literal or a directive.
    pub fn plain(&self, index: usize) -> Option<u8> {
        (self.classes.get(index) == Some(&Class::Plain)).then(|| self.bytes[index])
    }

    pub fn partner(&self, index: usize) -> Option<usize> {
        self.partners.get(&index).copied()
    }

    /// The first index at or after a place in the source.
    pub fn index_of(&self, position: Position) -> usize {
        let offset = self.source.offset(position.line, position.column);
        self.offsets.partition_point(|&other| other < offset)
    }

    pub fn line_of(&self, index: usize) -> u32 {
        let offset = self.offsets.get(index).or(self.offsets.last());
        self.source.line_at(offset.copied().unwrap_or(0))
    }

    /// The bytes of one class among some indexes. Each other byte is a space.
    pub fn only(&self, class: Class, indexes: Range<usize>) -> Vec<u8> {
        let keep = |index: usize| match self.classes[index] == class {
            true => self.bytes[index],
            false => b' ',
        };
        indexes.map(keep).collect()
    }
}

/// Each name or number, with its offset.
pub fn words(text: &[u8]) -> impl Iterator<Item = (usize, &[u8])> {
    let words = text.split(|&byte| !byte.is_ascii_alphanumeric() && byte != b'_');
    (words.filter(|it| !it.is_empty()))
        .map(|word| (word.as_ptr().addr() - text.as_ptr().addr(), word))
}
