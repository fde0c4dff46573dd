//! Functions' names, made readable and short.

use std::borrow::Cow;

use instrlower_coverage::demangle;

const ANONYMOUS: &str = "(anonymous namespace)::";

/// Without the file's name that a local function's begins with. An Objective-C method, `-[A b:]`, has
/// colons of its own.
pub fn readable(name: &str) -> Cow<'_, str> {
    let method = name.rfind('[').filter(|_| name.ends_with(']'));
    let file_end = name[..method.unwrap_or(name.len())].rfind([':', ';']);
    demangle(&name[file_end.map_or(0, |end| end + 1)..])
}

/// Whether a user who types `wanted` may mean the function with this name in a profile. They may give its
/// symbol, its whole readable name, or the last parts of its path.
pub fn is_meant(name: &str, wanted: &str) -> bool {
    let (readable, wanted) = (readable(name), wanted.trim());
    let last_parts = Vec::from_iter(wanted.trim_end_matches("()").split("::").map(String::from));
    let has_suffix = |rest: &str| rest.is_empty() || rest.ends_with([':', ';']);
    name.strip_suffix(wanted).is_some_and(has_suffix)
        || readable == wanted
        || path(&readable).ends_with(&last_parts)
}

/// A function's innermost type or namespace, and its own name. Neither has a result, parameters or
/// generic arguments.
pub fn abridge(name: &str) -> (String, String) {
    if name.starts_with(['-', '+']) {
        return (String::new(), name.into());
    }
    let parts = path(name);
    // A closure is known by the function that it is in.
    let is_closure = |part: &str| part.starts_with(['{', '$', '\'']);
    let mut named = parts.iter().enumerate().rev().filter(|&(index, part)| {
        let is_its_call = index > 0 && *part == "operator()" && is_closure(&parts[index - 1]);
        !is_closure(part) && !is_its_call
    });
    match named.next() {
        Some((start, _)) => {
            let scope = named.next().map_or("", |(_, part)| part);
            (scope.into(), parts[start..].join("::"))
        }
        None => (String::new(), name.replace(ANONYMOUS, "")),
    }
}

/// The namespaces and types that a function is in, and then its own name.
fn path(name: &str) -> Vec<String> {
    let name = name.replace(ANONYMOUS, "");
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
    (path
        .split("::")
        .filter(|part| !part.is_empty())
        .map(String::from))
    .collect()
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_abridged() {
        for (name, short) in [
            ("main", "main"),
            ("app::net::Socket::send(char const*) const &", "Socket send"),
            (
                "std::pair<int, int> twice<std::pair<int, int> >(int)",
                "twice",
            ),
            ("(anonymous namespace)::helper(void (*)(int))", "helper"),
            ("Matrix<int>::operator<<(int)", "Matrix operator<<"),
            ("bool operator< <int>(A<int>, A<int>)", "operator< <int>"),
            ("Flag::operator bool() const", "Flag operator bool"),
            ("main::$_0::operator()(int) const", "main::$_0::operator()"),
            ("parse_operator(operator_t)", "parse_operator"),
            ("app::operator::parse", "operator parse"),
            ("app::parse::<fn(u8) -> u8>", "app parse"),
            ("<app::Stack<u8>>::push", "Stack push"),
            ("<app::Stack<_> as core::fmt::Debug>::fmt", "Stack fmt"),
            ("app::run::{closure#0}", "app run::{closure#0}"),
            ("-[Stack push:]", "-[Stack push:]"),
            ("<>", "<>"),
        ] {
            let (scope, own) = abridge(name);
            assert_eq!(format!("{scope} {own}").trim_start(), short);
        }
    }

    #[test]
    fn a_function_is_meant_by_the_end_of_its_path() {
        let method = "_ZN3app5StackIiE4pushEi";
        for (name, wanted, expected) in [
            ("a.c:helper", "helper", true),
            ("a.c:helper", "a.c:helper", true),
            ("a.c:helper", "per", false),
            (method, method, true),
            (method, "push()", true),
            (method, "app::Stack::push", true),
            (method, "app::Stack<int>::push(int)", true),
            (method, "Stack", false),
            (method, "app::push", false),
            ("_RNCNvCs1234_5crate4main0B3_", "main", false),
        ] {
            assert_eq!(is_meant(name, wanted), expected, "{wanted}");
        }
    }
}
