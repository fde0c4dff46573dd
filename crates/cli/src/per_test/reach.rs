//! Whether a change in a function's body can matter to a test that is not seen to enter it.

use std::collections::HashSet;
use std::ops::Range;

use super::code::{Class, Code, words};
use super::edits::Cause;
use super::vocabulary::Vocabulary;
use crate::source::Language;

/// One version of a body, from its opening brace to its closing one.
pub struct Body<'a> {
    pub code: &'a Code,
    pub indexes: Range<usize>,
}

/// `body_ends` are the closing braces of the old version's functions.
pub fn check(
    old: &Body,
    new: &Body,
    body_ends: &HashSet<usize>,
    vocabulary: &Vocabulary,
) -> Result<(), Cause> {
    let switches = |body: &Body| vocabulary.switches(&body.text());
    let (language, head) = (
        old.code.language,
        head(old.code, old.indexes.start, body_ends),
    );
    if old.directives() != new.directives() {
        Err(Cause::Directive)
    } else if runs_in_compiler(language, &head, vocabulary) {
        Err(Cause::CompileTime)
    } else if language == Language::Cxx && has_deduced_type(&head) {
        Err(Cause::DeducedType)
    } else if language == Language::Rust && old.outer_items() != new.outer_items() {
        Err(Cause::Item)
    } else if switches(old) || switches(new) {
        // Code after a switch has the counter of the code before it, and so seems to be that test's.
        Err(Cause::Switch)
    } else {
        Ok(())
    }
}

impl Body<'_> {
    fn text(&self) -> Vec<u8> {
        self.code.only(Class::Plain, self.indexes.clone())
    }

    fn directives(&self) -> Vec<u8> {
        let indexes =
            (self.indexes.clone()).filter(|&it| self.code.classes[it] == Class::Directive);
        indexes.map(|it| self.code.bytes[it]).collect()
    }

    /// In Rust, what is seen outside the body: each `impl`, and all from the first export on.
    fn outer_items(&self) -> Vec<Vec<u8>> {
        let (text, base) = (self.text(), self.indexes.start);
        let item = |(start, word): (usize, &[u8])| {
            let is_type = matches!(
                text[..start].trim_ascii_end().last(),
                Some(b':' | b'>' | b'&' | b'<')
            );
            match word {
                b"macro_export" | b"no_mangle" | b"export_name" => {
                    Some(self.code.bytes[base + start..self.indexes.end].to_vec())
                }
                b"impl" if !is_type => {
                    let open = start + text[start..].iter().position(|&byte| byte == b'{')?;
                    Some(self.outline(base + start, base + open))
                }
                _ => None,
            }
        };
        words(&text).filter_map(item).collect()
    }

    /// An `impl` without its methods' code, which tests enter. If it has a constant or a type, all of it.
    fn outline(&self, start: usize, open: usize) -> Vec<u8> {
        let (code, close) = (
            self.code,
            self.code.partner(open).unwrap_or(self.indexes.end),
        );
        let has_declarations = words(&code.only(Class::Plain, start..close))
            .any(|(_, word)| matches!(word, b"const" | b"type"));
        let (mut outline, mut at) = (Vec::new(), start);
        while at < close {
            outline.push(code.bytes[at]);
            let is_code = at > open && code.plain(at) == Some(b'{') && !has_declarations;
            at = is_code
                .then(|| code.partner(at))
                .flatten()
                .unwrap_or(at + 1);
        }
        outline
    }
}

/// Code can use such a function's type without a call.
fn has_deduced_type(head: &[u8]) -> bool {
    let last_arrow = memchr::memmem::rfind(head, b"->").unwrap_or(0);
    // The `auto` of `decltype(auto)` has gone with its brackets.
    let is_deduced = |(start, word): (usize, &[u8])| {
        word == b"auto" && start >= last_arrow || word == b"decltype" && last_arrow == 0
    };
    words(head).any(is_deduced)
}

/// A function that is evaluated in a constant counts nothing.
fn runs_in_compiler(language: Language, head: &[u8], vocabulary: &Vocabulary) -> bool {
    let mut words = words(head).map(|(_, word)| word);
    match language {
        Language::C => false,
        Language::Rust => words.take_while(|&it| it != b"fn").any(|it| it == b"const"),
        Language::Cxx => {
            // Another library's macro may only be known by its name. A lambda need not say it at all.
            let is_spelt = |word: &[u8]| {
                word.windows(9)
                    .any(|it| it == b"CONSTEXPR" || it == b"CONSTEVAL")
            };
            let follows_no_name = |at: usize| {
                let last = head[..at].trim_ascii_end().last();
                last.is_none_or(|it| b"=,(".contains(it))
            };
            memchr::memchr_iter(b'[', head).any(follows_no_name)
                || words.any(|word| is_spelt(word) || vocabulary.constant.contains(word))
        }
    }
}

/// The declaration before a body, with only the opening bracket of each pair, and no attributes. Where its
/// start is in doubt, it has too much.
fn head(code: &Code, open: usize, body_ends: &HashSet<usize>) -> Vec<u8> {
    let (mut head, mut at) = (Vec::new(), open);
    while let Some(before) = at.checked_sub(1).filter(|it| !body_ends.contains(it)) {
        at = before;
        match code.plain(at) {
            Some(b';' | b'{' | b'(') => break,
            Some(b')' | b']' | b'}') => {
                at = code.partner(at).unwrap_or(at);
                head.push(if code.bytes[at..].starts_with(b"[[") {
                    b' '
                } else {
                    code.bytes[at]
                });
            }
            byte => head.push(byte.unwrap_or(b' ')),
        }
    }
    head.reverse();
    head
}
