//! Functions' names, made readable and short.

use std::borrow::Cow;

use instrlower_coverage::demangle;

/// Without the file's name that a local function's begins with. An Objective-C method, `-[A b:]`, has
/// colons of its own.
pub fn readable(name: &str) -> Cow<'_, str> {
    let method = name.rfind('[').filter(|_| name.ends_with(']'));
    let file_end = name[..method.unwrap_or(name.len())].rfind([':', ';']);
    demangle(&name[file_end.map_or(0, |end| end + 1)..])
}

/// A function's innermost type or namespace, and its own name. Neither has a result, parameters or
/// generic arguments.
pub fn abridge(name: &str) -> (String, String) {
    if name.starts_with(['-', '+']) {
        return (String::new(), name.into());
    }
    let name = name.replace("(anonymous namespace)::", "");
    // In Rust, a method begins `<Type>` or `<Type as Trait>`.
    let (owner, rest) = match name.strip_prefix('<') {
        Some(inner) => {
            let (owner, length) = without_brackets(inner);
            let owner = owner.split(" as ").next().unwrap_or_default();
            (owner.to_owned(), &inner[length..])
        }
        None => (String::new(), name.as_str()),
    };
    // The symbols of C++'s operators are not brackets.
    let is_operator = |&(at, word): &(usize, &str)| {
        !rest[at + word.len()..]
            .starts_with(|next: char| next.is_alphanumeric() || "_:".contains(next))
            && (at == 0 || rest[..at].ends_with([':', ' ']))
    };
    let at = rest.rmatch_indices("operator").find(is_operator);
    let (path, operator) = rest.split_at(at.map_or(rest.len(), |(at, _)| at));
    let operator = match operator.starts_with("operator()") {
        true => "operator()",
        false => operator.split('(').next().unwrap_or_default(),
    };
    let path = without_brackets(path).0;
    let qualifiers = [" const", " volatile", " &&", " &"];
    let path = (qualifiers.iter()).fold(path, |path, qualifier| path.replace(qualifier, ""));
    let path = owner + path.rsplit(' ').next().unwrap_or_default() + operator;
    let parts = Vec::from_iter(path.split("::").filter(|part| !part.is_empty()));
    // A closure is known by the function that it is in.
    let is_closure = |part: &str| part.starts_with(['{', '$', '\'']);
    let mut named = parts.iter().enumerate().rev().filter(|&(index, part)| {
        let is_its_call = index > 0 && *part == "operator()" && is_closure(parts[index - 1]);
        !is_closure(part) && !is_its_call
    });
    match named.next() {
        Some((start, _)) => {
            let scope = named.next().map_or("", |(_, part)| part);
            (scope.into(), parts[start..].join("::"))
        }
        None => (String::new(), name),
    }
}

/// Leaves out all in `<>` and `()`, and stops after a bracket that closes nothing. Also says how
/// many bytes it has read.
fn without_brackets(text: &str) -> (String, usize) {
    let (mut kept, mut depth) = (String::new(), 0);
    for (at, character) in text.char_indices() {
        match character {
            '<' | '(' => depth += 1,
            '>' if text[..at].ends_with('-') => {}
            '>' | ')' if depth == 0 => return (kept, at + 1),
            '>' | ')' => depth -= 1,
            _ if depth == 0 => kept.push(character),
            _ => {}
        }
    }
    (kept, text.len())
}
