//! ctest's filter, a regular expression in CMake's dialect.

use std::collections::BTreeSet;

use super::{CARGOS, Choice, Kind, cut, fit, is_line_end, join, list, note_stand_ins};
use crate::message;

const SPECIAL: &[u8] = b"^$.[]()|?+*\\";

/// CMake refuses an expression that compiles to 64 KiB, and then selects no test.
const LARGEST_PROGRAM: usize = 65_000;

pub fn filter(choice: &Choice) -> Option<Vec<u8>> {
    choice.leave_out(&CARGOS, "ctest");
    let mut names = BTreeSet::from_iter(choice.of(&[Kind::Ctest]).map(|it| &it.subject[..]));
    let mut unknown = BTreeSet::from_iter(choice.unknown.iter().copied());
    let tests = Vec::from_iter(choice.roster.iter().filter(|it| it.kind == Kind::Ctest));
    // The listener gives GoogleTest's name for a test, where gtest_discover_tests may give another.
    let aliases = tests.iter().filter(|it| unknown.contains(&it.detail[..]));
    for test in Vec::from_iter(aliases) {
        names.insert(&test.subject);
        unknown.remove(&test.detail[..]);
    }
    if let Some(names) = list(&unknown).filter(|_| !tests.is_empty()) {
        message::note(format_args!(
            "any of ctest's tests may be the one that runs {names}, so the filter selects them all"
        ));
        return None;
    }
    names.extend(unknown);
    if names.is_empty() {
        return Some(b"^$".into());
    }
    note_stand_ins(names.iter().filter(|name| name.iter().any(is_line_end)));
    fit(|length| {
        let starts = BTreeSet::from_iter(names.iter().map(|name| cut(name, length)));
        let size: usize = starts.iter().map(|(start, _)| compiled_size(start)).sum();
        let branches = starts.iter().map(|&(start, is_cut)| branch(start, is_cut));
        (size <= LARGEST_PROGRAM).then(|| [b"^(", &join(branches, b'|')[..], b")"].concat())
    })
}

fn branch(start: &[u8], is_cut: bool) -> Vec<u8> {
    let mut branch = Vec::new();
    for byte in start {
        match byte {
            _ if is_line_end(byte) => branch.push(b'.'),
            _ if SPECIAL.contains(byte) => branch.extend([b'\\', *byte]),
            _ => branch.push(*byte),
        }
    }
    branch.extend((!is_cut).then_some(b'$'));
    branch
}

/// At least what a branch compiles to. It has a node for itself, for its `$`, for each special character
/// and for each run of plain ones. A node takes 3 bytes, and its text ends in a NUL.
fn compiled_size(name: &[u8]) -> usize {
    let is_special = |byte: &&u8| SPECIAL.contains(byte) || is_line_end(byte);
    let texts = 2 * name.iter().filter(is_special).count() + 1;
    2 * 3 + texts * (3 + 1) + name.len()
}
