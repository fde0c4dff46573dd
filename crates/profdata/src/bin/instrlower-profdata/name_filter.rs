//! The patterns of `merge --function` and `--no-function`.
//!
//! They are in the syntax of Rust's `regex` crate, whereas LLVM's are POSIX extended expressions.
//! Most patterns mean the same in both. For the others, the user is told what LLVM would do.

use regex_lite::Regex;

#[derive(Clone)]
pub struct NameFilter {
    regex: Regex,
    /// Set if `llvm-profdata` would read the pattern differently.
    pub difference: Option<String>,
}

impl NameFilter {
    pub fn parse(pattern: &str) -> Result<Self, String> {
        // No expression can begin with `?`, and every name that MSVC mangles does.
        let (pattern, difference) = if pattern.starts_with('?') {
            (regex_lite::escape(pattern), None)
        } else {
            (pattern.to_owned(), difference_from_posix(pattern))
        };
        match (Regex::new(&pattern), difference) {
            (Ok(regex), difference) => Ok(Self { regex, difference }),
            (Err(error), Some(difference)) => Err(format!("{error}; {difference}")),
            (Err(error), None) => Err(error.to_string()),
        }
    }

    /// An empty pattern, as from an unset variable, is no filter.
    pub fn is_empty(&self) -> bool {
        self.regex.as_str().is_empty()
    }

    pub fn matches(&self, name: &str) -> bool {
        self.regex.is_match(name)
    }
}

/// Describes the first part of `pattern` that POSIX reads differently.
fn difference_from_posix(pattern: &str) -> Option<String> {
    // It matches every name, and a script that joins names with `|` easily leaves one.
    const EMPTY_ALTERNATIVE: (&str, &str) = ("an empty alternative", "is an error");
    let mut rest = pattern;
    let (part, in_posix) = loop {
        let mut characters = rest.chars();
        let (first, second) = (characters.next()?, characters.next());
        let mut length = first.len_utf8();
        match (first, second) {
            ('\\', Some('1'..='9')) => break (&rest[..2], "is a back-reference"),
            ('\\', Some('0' | 'a'..='z' | 'A'..='Z' | '<' | '>')) => {
                break (&rest[..2], "is only the character after the backslash");
            }
            ('\\', Some(escaped)) => length += escaped.len_utf8(),
            ('(', Some('?')) | ('*' | '+' | '?', Some('*' | '+' | '?')) | ('^', Some('*')) => {
                break (&rest[..2], "is an error");
            }
            ('(' | '|', Some('|')) | ('|', Some(')') | None) => break EMPTY_ALTERNATIVE,
            ('|', _) if rest.len() == pattern.len() => break EMPTY_ALTERNATIVE,
            ('{', None | Some(..'0' | ':'..)) => break ("this {", "is an ordinary character"),
            ('[', _) => {
                let brackets = bracket_expression(rest);
                if brackets.contains('\\') {
                    break (brackets, "includes the backslash itself");
                } else if !brackets.is_ascii() {
                    break (brackets, "matches one byte, not one character");
                } else if has_set_syntax(brackets) {
                    break (brackets, "has no nested classes or set operations");
                }
                length = brackets.len();
            }
            _ => {}
        }
        rest = &rest[length..];
    };
    Some(format!(
        "patterns are read as by Rust's regex crate; in the POSIX syntax of llvm-profdata, {part} {in_posix}"
    ))
}

/// Whether a `[...]` holds what Rust's syntax reserves for combining classes.
fn has_set_syntax(brackets: &str) -> bool {
    let members = brackets[1..].replace("[:", "");
    ["[", "&&", "--", "~~"]
        .iter()
        .any(|it| members.contains(it))
}

/// The `[...]` at the start of `text`, as POSIX delimits it, or all of `text` if it is not closed.
fn bracket_expression(text: &str) -> &str {
    let mut rest = text[1..].strip_prefix('^').unwrap_or(&text[1..]);
    // In first place, `]` is a member.
    rest = rest.strip_prefix(']').unwrap_or(rest);
    loop {
        let mut characters = rest.chars();
        let class = rest.strip_prefix("[:").and_then(|it| it.split_once(":]"));
        rest = match (class, characters.next()) {
            (Some((_, after)), _) => after,
            (None, Some(']') | None) => return &text[..text.len() - characters.as_str().len()],
            (None, Some(_)) => characters.as_str(),
        };
    }
}
