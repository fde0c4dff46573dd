//! Finds the functions whose bodies an edit has changed, or the reason why that does not say it all.
//!
//! No diff is made. Outside the bodies of the functions that the mapping knows, both versions must be the
//! same code, so the two are read side by side. A diff could show a new function as an insertion into the
//! one before it.

use std::collections::HashSet;
use std::fmt::{self, Display, Formatter};
use std::ops::Range;

use instrlower_coverage::Definition;

use super::code::{Class, Code, words};
use super::reach::{self, Body};
use super::vocabulary::Vocabulary;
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
    DeducedType,
    Item,
    Switch,
}

impl Display for Cause {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        out.write_str(match self {
            Self::OutsideBodies => "has changed outside the body of any function that is counted",
            Self::Directive => "has changed a directive or documentation in a function's body",
            Self::CompileTime => "has changed a function that the compiler may run itself",
            Self::DeducedType => "has changed a function whose type is deduced from its body",
            Self::Item => "has changed a body with an item that is seen outside it",
            Self::Switch => "has changed a function that switches between tests",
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

/// Returns the positions in `definitions`, which are those of `old`, of the functions whose bodies have
/// changed. A closure goes with the function around it, whose values and types it may use.
pub fn changed_functions(
    old: &Code,
    new: &Code,
    definitions: &[Definition],
    vocabulary: &Vocabulary,
) -> Result<Vec<usize>, Unexplained> {
    let functions = Vec::from_iter(definitions.iter().map(|it| locate(old, it)));
    let mut bodies = Vec::from_iter(functions.iter().filter_map(|it| it.body));
    bodies.sort_unstable();
    let body_ends = HashSet::from_iter(bodies.iter().map(|&(_, close)| close));
    let mut bodies = bodies.into_iter().peekable();
    // The old bodies that have changed, in order.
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
            let [old_text, new_text] =
                [(old, open, close), (new, at_new, new_close)].map(|(code, open, close)| {
                    &code.source.bytes()[code.offsets[open]..code.offsets[close]]
                });
            if old_text != new_text {
                let same = old_text
                    .iter()
                    .zip(new_text)
                    .take_while(|(a, b)| a == b)
                    .count();
                let first = new
                    .offsets
                    .partition_point(|&it| it < new.offsets[at_new] + same);
                let [old, new] = [(old, open..close), (new, at_new..new_close)]
                    .map(|(code, indexes)| Body { code, indexes });
                reach::check(&old, &new, &body_ends, vocabulary)
                    .map_err(|it| unexplained(it, first))?;
                changes.push(open..close);
            }
            (at_old, at_new) = (close, new_close);
        }
        (at_old, at_new) = (at_old + 1, at_new + 1);
    }
    let is_changed = |function: &Function| {
        let Range { start, end } = function.extent;
        let next = changes.partition_point(|change: &Range<usize>| change.end <= start);
        changes.get(next).is_some_and(|change| change.start < end)
    };
    Ok((0..functions.len())
        .filter(|&it| is_changed(&functions[it]))
        .collect())
}

/// The text of a function's body, if that can be found.
pub fn body_of(code: &Code, definition: &Definition) -> Option<Vec<u8>> {
    let (open, close) = locate(code, definition).body?;
    Some(code.only(Class::Plain, open..close))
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
    (at == start || signature.contains(&b'|') || words(&signature).any(|(_, word)| word == b"fn"))
        .then_some(at)
}

#[cfg(test)]
mod tests;
