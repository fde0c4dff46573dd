//! Finds the functions whose bodies an edit has changed, or the reason why that does not say it all.
//!
//! No diff is made. Outside the bodies of the functions that the mapping knows, both versions must be the
//! same code, so the two are read side by side. A diff could show a new function as an insertion into the
//! one before it.

use std::fmt::{self, Display, Formatter};
use std::ops::Range;

use instrlower_coverage::Definition;

use super::code::{Class, Code};
use crate::source::Language;

/// An edit whose effect may reach tests that do not enter the functions around it.
#[derive(Debug, PartialEq, Eq)]
pub struct Unexplained {
    /// In the new version.
    pub line: u32,
    pub cause: Cause,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Cause {
    OutsideBodies,
    Directive,
    CompileTime,
    Item,
}

impl Display for Cause {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        out.write_str(match self {
            Self::OutsideBodies => "has changed outside the body of any function that is counted",
            Self::Directive => "has changed a directive or documentation in a function's body",
            Self::CompileTime => "has changed a function that the compiler may run itself",
            Self::Item => "has changed a body with an item that is seen outside it",
        })
    }
}

/// One function in the old version, by indexes.
struct Function {
    /// From its start to its end, with its body.
    extent: Range<usize>,
    /// Its braces, if they could be found.
    body: Option<(usize, usize)>,
}

/// Returns the positions in `definitions`, which are those of `old`, of the functions around each change.
pub fn changed_functions(
    old: &Code,
    new: &Code,
    definitions: &[Definition],
) -> Result<Vec<usize>, Unexplained> {
    let functions = Vec::from_iter(definitions.iter().map(|it| locate(old, it)));
    let mut bodies = Vec::from_iter(functions.iter().filter_map(|it| it.body));
    bodies.sort_unstable();
    let mut bodies = bodies.into_iter().peekable();
    // The offsets in the old source that have changed, in order.
    let mut changes = Vec::new();
    let (mut at_old, mut at_new) = (0, 0);
    while at_old < old.bytes.len() || at_new < new.bytes.len() {
        let unexplained = |cause, index| Unexplained {
            line: new.line_of(index),
            cause,
        };
        let at = |code: &Code, index| {
            code.bytes
                .get(index)
                .copied()
                .zip(code.classes.get(index).copied())
        };
        if at(old, at_old) != at(new, at_new) {
            return Err(unexplained(Cause::OutsideBodies, at_new));
        }
        while bodies.next_if(|&(open, _)| open < at_old).is_some() {}
        if let Some((open, close)) = bodies.next_if(|&(open, _)| open == at_old) {
            let new_close =
                (new.partner(at_new)).ok_or_else(|| unexplained(Cause::OutsideBodies, at_new))?;
            let (old_body, new_body) = (open..close, at_new..new_close);
            if let Some(change) = difference(old, &old_body, new, &new_body) {
                let first = new.offsets[at_new] + change.start - old.offsets[open];
                let first = new.offsets.partition_point(|&offset| offset < first);
                check_reach(old, old_body, new, new_body).map_err(|it| unexplained(it, first))?;
                changes.push(change);
            }
            (at_old, at_new) = (close, new_close);
        }
        (at_old, at_new) = (at_old + 1, at_new + 1);
    }
    let is_changed = |function: &Function| {
        let offset = |index: usize| old.offsets.get(index).copied().unwrap_or(usize::MAX);
        let (start, end) = (offset(function.extent.start), offset(function.extent.end));
        let next = changes.partition_point(|change: &Range<usize>| change.end <= start);
        changes.get(next).is_some_and(|change| change.start < end)
    };
    Ok((0..functions.len())
        .filter(|&it| is_changed(&functions[it]))
        .collect())
}

fn locate(code: &Code, definition: &Definition) -> Function {
    let (start, end) = (
        code.index_of(definition.start),
        code.index_of(definition.end),
    );
    let open = match code.language {
        Language::Rust => rust_body(code, start, end),
        // Where the branches of an `#if` open a brace each, this is not the first, and so the rest of the
        // function counts as lying outside.
        _ => (end.checked_sub(1))
            .filter(|&last| code.plain(last) == Some(b'}'))
            .and_then(|last| code.partner(last))
            .filter(|&open| open >= start),
    };
    let body = open.and_then(|open| Some((open, code.partner(open)?)));
    Function {
        extent: start..body.map_or(end, |(_, close)| end.max(close + 1)),
        body,
    }
}

/// rustc begins a function at its signature, and ends it early if its end cannot be reached.
fn rust_body(code: &Code, start: usize, end: usize) -> Option<usize> {
    let mut at = start;
    while code.plain(at) != Some(b'{') {
        at = match code.plain(at) {
            _ if at > end => return None,
            Some(b'(' | b'[') => code.partner(at)? + 1,
            Some(b')' | b']' | b'}' | b';') => return None,
            _ => at + 1,
        };
    }
    // A macro may give what it generates the place of any item.
    let signature = code.only(Class::Plain, start..at);
    (at == start || signature.contains(&b'|') || has_word(&signature, "fn")).then_some(at)
}

/// The offsets of what differs in the old body, by the sources' text. An insertion gives an empty range.
fn difference(
    old: &Code,
    old_body: &Range<usize>,
    new: &Code,
    new_body: &Range<usize>,
) -> Option<Range<usize>> {
    let offsets =
        |code: &Code, body: &Range<usize>| code.offsets[body.start]..code.offsets[body.end];
    let Range { start, end } = offsets(old, old_body);
    let (old, new) = (
        &old.source.bytes()[start..end],
        &new.source.bytes()[offsets(new, new_body)],
    );
    let before = old.iter().zip(new).take_while(|(a, b)| a == b).count();
    let rests = old[before..].iter().rev().zip(new[before..].iter().rev());
    let after = rests.take_while(|(a, b)| a == b).count();
    (old != new).then_some(start + before..end - after)
}

/// Fails if a change in this body can matter to a test that does not enter it.
fn check_reach(
    old: &Code,
    old_body: Range<usize>,
    new: &Code,
    new_body: Range<usize>,
) -> Result<(), Cause> {
    let directives = |code: &Code, body: &Range<usize>| {
        let indexes = body
            .clone()
            .filter(|&it| code.classes[it] == Class::Directive);
        Vec::from_iter(indexes.map(|it| code.bytes[it]))
    };
    if directives(old, &old_body) != directives(new, &new_body) {
        return Err(Cause::Directive);
    }
    if runs_in_compiler(old, old_body.start) {
        return Err(Cause::CompileTime);
    }
    let has_outer_item = |code: &Code, body: Range<usize>| {
        let text = code.only(Class::Plain, body);
        let has_any = |words: &[&str]| words.iter().any(|word| has_word(&text, word));
        has_any(&["macro_export", "no_mangle", "export_name"])
            || has_any(&["impl"]) && !has_any(&["struct", "enum", "union", "trait"])
    };
    if old.language == Language::Rust
        && (has_outer_item(old, old_body) || has_outer_item(new, new_body))
    {
        return Err(Cause::Item);
    }
    Ok(())
}

/// Whether the function whose body opens here can be evaluated in a constant, which counts nothing.
fn runs_in_compiler(code: &Code, open: usize) -> bool {
    let mut start = open;
    while let Some(before) = start.checked_sub(1) {
        let next = || (start..).find_map(|it| code.plain(it).filter(|&byte| byte != b' '));
        start = match code.plain(before) {
            // Such braces are those of a member's initialiser.
            Some(b'}') if matches!(next(), Some(b',' | b'{')) => {
                code.partner(before).unwrap_or(before)
            }
            Some(b')' | b']') => code.partner(before).unwrap_or(before),
            Some(b';' | b'{' | b'}') => break,
            _ => before,
        };
    }
    let head = code.only(Class::Plain, start..open);
    match code.language {
        Language::C => false,
        Language::Rust => words(&head)
            .take_while(|&it| it != b"fn")
            .any(|it| it == b"const"),
        // Many projects spell it by a macro, such as `LIB_CONSTEXPR`. A lambda need not spell it at all.
        Language::Cxx => {
            let dense = Vec::from_iter(
                head.iter()
                    .filter(|&&it| it != b' ')
                    .map(u8::to_ascii_lowercase),
            );
            let has = |part: &str| memchr::memmem::find(&dense, part.as_bytes()).is_some();
            has("constexpr") || has("consteval") || has("=[")
        }
    }
}

fn words(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split(|&byte| !byte.is_ascii_alphanumeric() && byte != b'_')
}

fn has_word(text: &[u8], word: &str) -> bool {
    words(text).any(|other| other == word.as_bytes())
}

#[cfg(test)]
mod tests;
