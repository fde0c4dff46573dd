//! The filters of nextest, an expression, and of `cargo test`, libtest's arguments.

use std::collections::{BTreeMap, BTreeSet};

use super::{Choice, Entry, Kind, LONGEST_ARGUMENT, fit, list, note_stand_ins, warn_of};
use crate::message;

const IN_BINARIES: [Kind; 2] = [Kind::Rust, Kind::Ignored];

/// The names of the chosen tests in each binary. Those under `None` may be in any.
type Tests<'a> = BTreeMap<Option<&'a str>, BTreeSet<&'a str>>;

fn by_binary<'a>(choice: &Choice<'a>, runner: &str) -> Tests<'a> {
    choice.leave_out(&[Kind::Ctest], runner);
    let of_cargo = choice.roster.iter().filter(|it| it.kind != Kind::Ctest);
    let binaries = BTreeSet::from_iter(of_cargo.map(|it| &it.subject[..]));
    let (mut tests, mut impossible, mut doubtful) = (Tests::new(), Vec::new(), Vec::new());
    for entry in choice.of(&IN_BINARIES) {
        if let (Ok(id), Ok(name)) = (
            str::from_utf8(&entry.subject),
            str::from_utf8(&entry.detail),
        ) {
            tests.entry(Some(id)).or_default().insert(name);
        }
    }
    for &name in &choice.unknown {
        let Ok(text) = str::from_utf8(name) else {
            impossible.push(name);
            continue;
        };
        let parts = (text.split_once(' ')).filter(|(id, _)| binaries.contains(id.as_bytes()));
        let (id, test) = parts.map_or((None, text), |(id, test)| (Some(id), test));
        tests.entry(id).or_default().insert(test);
        doubtful.extend((!binaries.is_empty()).then_some(name));
    }
    warn_of(impossible, runner);
    if let Some(names) = list(doubtful) {
        message::warning(format_args!(
            "no test binary listed {names}, so {runner} may not run that"
        ));
    }
    tests
}

fn cut(name: &str, length: usize) -> (&str, bool) {
    let start = &name[..name.ceil_char_boundary(length.min(name.len()))];
    (start, start.len() < name.len())
}

pub fn for_nextest(choice: &Choice) -> Option<Vec<u8>> {
    choice.leave_out(&[Kind::Doctests], "nextest");
    let tests = by_binary(choice, "nextest");
    let binary = |id: &str| format!("binary_id(={})", escape(id, "_-: /"));
    if let Some(names) = list(choice.of(&[Kind::Binary]).map(Entry::name)) {
        message::warning(format_args!(
            "nextest runs {names} only if that lists its tests as libtest does"
        ));
    }
    let whole = choice.of(&[Kind::Binary]);
    let whole = Vec::from_iter(whole.map(|it| binary(&String::from_utf8_lossy(&it.subject))));
    if tests.is_empty() && whole.is_empty() {
        return Some(b"none()".into());
    }
    fit(|length| {
        let mut terms = whole.clone();
        for (id, names) in &tests {
            // One regular expression is shorter than a term for each test, and nests no deeper for more.
            let branches = BTreeSet::from_iter(names.iter().map(|name| {
                let (start, is_cut) = cut(name, length);
                escape(start, "_: ") + if is_cut { "" } else { "$" }
            }));
            let test = format!("test(/^({})/)", Vec::from_iter(branches).join("|"));
            terms.push(match id {
                Some(id) => format!("({} & {test})", binary(id)),
                None => test,
            });
        }
        Some(terms.join(" | ").into_bytes()).filter(|it| it.len() <= LONGEST_ARGUMENT)
    })
}

/// nextest's strings and its regular expressions both take `\u{...}`.
fn escape(text: &str, harmless: &str) -> String {
    let mut escaped = String::new();
    for character in text.chars() {
        match character.is_alphanumeric() || harmless.contains(character) {
            true => escaped.push(character),
            false => escaped.extend(character.escape_unicode()),
        }
    }
    escaped
}

pub fn for_cargo(choice: &Choice) -> Option<Vec<u8>> {
    /// Half of what Linux usually allows a command's arguments and environment.
    const LONGEST_COMMAND: usize = 1 << 20;
    /// A word's pointer and end, and the `--test-args` that Cargo puts before it for rustdoc.
    const COST_OF_WORD: usize = 32;

    let tests = by_binary(choice, "cargo test");
    if let Some(names) = list(choice.of(&[Kind::Binary]).map(Entry::name)) {
        message::note(format_args!(
            "no filter is sure to select all of {names}, so this one selects every test"
        ));
        return None;
    }
    let names = BTreeSet::from_iter(tests.values().flatten().copied());
    let has_doctests = choice.of(&[Kind::Doctests]).next().is_some();
    if names.is_empty() && !has_doctests {
        return Some(b"--exact no-test-is-chosen".into());
    }
    if has_doctests {
        message::note(
            "to select doctests, the filter selects those of every package, and any test whose name \
             contains a chosen one",
        );
    }
    let inexact = Vec::from_iter(names.iter().filter(|&&name| plain_part(name) != name));
    note_stand_ins(&inexact);
    note_namesakes(choice, &names);
    if names.iter().any(|name| plain_part(name).is_empty()) {
        return None;
    }
    fit(|length| {
        let mut words = BTreeSet::from_iter(names.iter().map(|it| cut(plain_part(it), length).0));
        // A doctest's name starts with its file's.
        words.extend(has_doctests.then_some("."));
        let cost: usize = words.iter().map(|word| word.len() + COST_OF_WORD).sum();
        let is_exact = length == usize::MAX && inexact.is_empty() && !has_doctests;
        let words = Vec::from_iter(is_exact.then_some("--exact").into_iter().chain(words));
        (cost <= LONGEST_COMMAND).then(|| words.join(" ").into_bytes())
    })
}

/// The longest part of a name that a shell neither splits nor expands, and that is no option.
fn plain_part(name: &str) -> &str {
    let is_special = |it: char| it.is_whitespace() || it.is_control() || "*?[(\\".contains(it);
    (name.split(is_special).map(|it| it.trim_start_matches('-')))
        .max_by_key(|part| part.len())
        .unwrap_or_default()
}

fn note_namesakes(choice: &Choice, names: &BTreeSet<&str>) {
    let chosen = BTreeSet::from_iter(choice.of(&[Kind::Rust]));
    let is_namesake = |entry: &&Entry| {
        entry.kind == Kind::Rust
            && !chosen.contains(entry)
            && str::from_utf8(&entry.detail).is_ok_and(|name| names.contains(name))
    };
    if let Some(others) = list(choice.roster.iter().filter(is_namesake).map(Entry::name)) {
        message::note(format_args!(
            "cargo test gives every binary the same filter, so it selects {others} too"
        ));
    }
}
