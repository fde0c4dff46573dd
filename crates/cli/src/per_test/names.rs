//! Tests' names, which can be any bytes but NUL.

use std::collections::{BTreeSet, HashMap};
use std::fmt::{self, Display, Formatter, Write};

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

/// Which tests are parts of which: a harness that runs as one test may switch to others.
#[derive(Default)]
pub struct Nesting {
    inner: Links,
    outer: Links,
}

pub type Links = HashMap<Vec<u8>, BTreeSet<Vec<u8>>>;

impl Nesting {
    pub fn note(&mut self, test: Option<&[u8]>, outer: Option<&[u8]>) {
        if let Some((test, outer)) = test.zip(outer) {
            (self.inner.entry(outer.into()).or_default()).insert(test.into());
            (self.outer.entry(test.into()).or_default()).insert(outer.into());
        }
    }

    pub fn has_parts(&self, test: &[u8]) -> bool {
        self.inner.contains_key(test)
    }

    pub fn is_part(&self, test: &[u8]) -> bool {
        self.outer.contains_key(test)
    }

    /// Calls `add` with each part of `tests` and the test that has it. If that says that the part is new,
    /// its own parts follow.
    pub fn spread_inwards(
        &self,
        tests: impl IntoIterator<Item = Vec<u8>>,
        add: impl FnMut(&[u8], &[u8]) -> bool,
    ) {
        spread(&self.inner, tests.into_iter().collect(), add);
    }

    /// The same with the tests that `tests` are parts of.
    pub fn spread_outwards(
        &self,
        tests: impl IntoIterator<Item = Vec<u8>>,
        add: impl FnMut(&[u8], &[u8]) -> bool,
    ) {
        spread(&self.outer, tests.into_iter().collect(), add);
    }
}

/// Calls `add` with each test that one of `left` links to, and with that one, and goes on from those that are new.
pub fn spread(links: &Links, mut left: Vec<Vec<u8>>, mut add: impl FnMut(&[u8], &[u8]) -> bool) {
    while let Some(test) = left.pop() {
        let linked = links.get(&test).into_iter().flatten();
        left.extend(linked.filter(|other| add(other, &test)).cloned());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_takes_one_line() {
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
        }
    }
}
