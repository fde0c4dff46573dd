//! The user's text, made safe for an element's contents and for an attribute in double quotes.

use std::fmt::{self, Display, Formatter, Write};

pub struct Text<T>(pub T);

impl<T: AsRef<[u8]>> Display for Text<T> {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        characters(self.0.as_ref()).try_for_each(|(_, character)| escape(out, character))
    }
}

/// Each character with its offset in bytes. A byte that is not UTF-8 is U+FFFD.
pub fn characters(bytes: &[u8]) -> impl Iterator<Item = (usize, char)> {
    let sized = bytes.utf8_chunks().flat_map(|chunk| {
        let valid = chunk.valid().chars().map(|valid| (valid.len_utf8(), valid));
        valid.chain(
            chunk
                .invalid()
                .iter()
                .map(|_| (1, char::REPLACEMENT_CHARACTER)),
        )
    });
    sized.scan(0, |end, (size, character)| {
        *end += size;
        Some((*end - size, character))
    })
}

pub fn escape(out: &mut impl Write, character: char) -> fmt::Result {
    const CONTROL_PICTURES: u32 = 0x2400;
    match character {
        '&' => out.write_str("&amp;"),
        '<' => out.write_str("&lt;"),
        '>' => out.write_str("&gt;"),
        '"' => out.write_str("&quot;"),
        '\t' => out.write_char('\t'),
        '\0'..' ' => write!(out, "&#{};", CONTROL_PICTURES + u32::from(character)),
        // The other controls, and those that would reorder the text around them.
        '\u{7f}'..='\u{9f}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => {
            out.write_char(char::REPLACEMENT_CHARACTER)
        }
        _ => out.write_char(character),
    }
}
