//! Tests' names, which can be any bytes but NUL.

use std::collections::BTreeSet;
use std::ffi::{OsStr, OsString};
use std::fmt::{self, Display, Formatter, Write};
use std::os::unix::ffi::OsStrExt;

use anyhow::{Result, bail, ensure};
use globset::{GlobBuilder, GlobMatcher};

use super::NO_TESTS;
use crate::message::some_of;

/// Shows a name on one line, and no two names alike. One that has a control character, is not UTF-8 or
/// begins with `"` stands in double quotes, with backslash escapes.
pub struct Name<'a>(pub &'a [u8]);

impl Display for Name<'_> {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        // Some of the others end a line too, or reorder the text around them.
        let is_obeyed = |it: char| {
            it.is_control() || matches!(it, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
        };
        if let Ok(text) = str::from_utf8(self.0)
            && !text.starts_with('"')
            && !text.contains(is_obeyed)
        {
            return out.write_str(text);
        }
        out.write_char('"')?;
        for chunk in self.0.utf8_chunks() {
            for character in chunk.valid().chars() {
                if is_obeyed(character) || matches!(character, '"' | '\\') {
                    let mut bytes = [0; 4];
                    let bytes = character.encode_utf8(&mut bytes).as_bytes();
                    write!(out, "{}", bytes.escape_ascii())?;
                } else {
                    out.write_char(character)?;
                }
            }
            write!(out, "{}", chunk.invalid().escape_ascii())?;
        }
        out.write_char('"')
    }
}

/// The tests that `--test` means.
pub struct TestFilter(Vec<Pattern>);

/// A name need not be a valid glob, or one that matches itself.
struct Pattern {
    text: OsString,
    glob: Option<GlobMatcher>,
}

impl Pattern {
    fn matches(&self, name: &[u8]) -> bool {
        let text = self.text.as_bytes();
        text == name
            || (self.glob.as_ref()).is_some_and(|glob| glob.is_match(OsStr::from_bytes(name)))
            || text.starts_with(b"\"") && text == Name(name).to_string().as_bytes()
    }
}

impl TestFilter {
    /// `None` for no patterns.
    pub fn new(patterns: &[OsString]) -> Option<Self> {
        let pattern = |text: &OsString| Pattern {
            text: text.clone(),
            glob: (text.to_str())
                .and_then(|text| GlobBuilder::new(text).build().ok())
                .map(|glob| glob.compile_matcher()),
        };
        (!patterns.is_empty()).then(|| Self(patterns.iter().map(pattern).collect()))
    }

    /// A test also has the counts of those that its harness switched to.
    pub fn matches(&self, name: Option<&[u8]>, outer: Option<&[u8]>) -> bool {
        (name.iter().chain(&outer)).any(|name| self.0.iter().any(|it| it.matches(name)))
    }

    /// Says which of `all` are meant. Each pattern must match some.
    pub fn describe(&self, all: &BTreeSet<Vec<u8>>) -> Result<String> {
        ensure!(!all.is_empty(), NO_TESTS);
        for pattern in &self.0 {
            if !all.iter().any(|name| pattern.matches(name)) {
                bail!(
                    "--test {} matches no test. The last run has {}",
                    pattern.text.display(),
                    some_of(all.iter().map(|name| Name(name)))
                );
            }
        }
        let chosen = || all.iter().filter(|name| self.matches(Some(name), None));
        Ok(format!(
            "only {} of {} tests are counted: {}",
            chosen().count(),
            all.len(),
            some_of(chosen().map(|name| Name(name)))
        ))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_takes_one_line_and_is_found_by_it() {
        for (name, shown) in [
            (
                &b"a b/c 'd' \"e\" \\n [f {\xc3\xa9"[..],
                "a b/c 'd' \"e\" \\n [f {é",
            ),
            (b"two\nlines\t\x1b[m\\", r#""two\nlines\t\x1b[m\\""#),
            (b"\"two\\nlines\"", r#""\"two\\nlines\"""#),
            (b"\xff\xe2\x80\xa8", r#""\xff\xe2\x80\xa8""#),
        ] {
            assert_eq!(Name(name).to_string(), shown);
            for pattern in [name, shown.as_bytes(), b"*"] {
                let filter = TestFilter::new(&[OsStr::from_bytes(pattern).into()]).unwrap();
                assert!(filter.matches(Some(name), None));
                assert_eq!(filter.matches(Some(b"other"), None), pattern == b"*");
            }
        }
    }
}
