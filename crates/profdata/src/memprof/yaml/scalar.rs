//! How YAML spells single values.

use std::fmt::Write;

pub(super) fn is_null(text: &str) -> bool {
    matches!(text, "" | "~" | "null" | "Null" | "NULL")
}

/// LLVM accepts the spellings of YAML 1.1.
pub(super) fn boolean(text: &str) -> Option<bool> {
    match text.to_ascii_lowercase().as_str() {
        "true" | "yes" | "y" | "on" => Some(true),
        "false" | "no" | "n" | "off" => Some(false),
        _ => None,
    }
}

/// A string, quoted only where LLVM would quote it.
pub(super) fn quoted(bytes: &[u8]) -> String {
    let text = String::from_utf8_lossy(bytes);
    let is_plain = |byte: &u8| byte.is_ascii_alphanumeric() || b"_-^., \t".contains(byte);
    if !bytes.iter().all(|byte| matches!(byte, b'\t' | b' '..=b'~')) {
        escaped(&text)
    } else if !bytes.iter().all(is_plain)
        || text.starts_with(['-', ','])
        || text.trim() != text
        || looks_like_another_type(&text)
    {
        format!("'{}'", text.replace('\'', "''"))
    } else {
        text.into_owned()
    }
}

fn looks_like_another_type(text: &str) -> bool {
    const WORDS: &str = "true True TRUE false False FALSE .nan .NaN .NAN .inf .Inf .INF";
    let is_in_radix = |prefix, radix| {
        let digits = text.strip_prefix(prefix).filter(|it| !it.is_empty());
        digits.is_some_and(|digits| digits.chars().all(|digit| digit.is_digit(radix)))
    };
    // Rust also parses `inf` and `nan`, which YAML does not.
    let is_decimal = !text.starts_with(char::is_alphabetic) && text.parse::<f64>().is_ok();
    is_null(text)
        || WORDS.split(' ').any(|word| word == text)
        || is_decimal
        || is_in_radix("0x", 16)
        || is_in_radix("0o", 8)
}

fn escaped(text: &str) -> String {
    let mut out = String::from('"');
    for character in text.chars() {
        match character {
            '"' | '\\' | '\t' | '\n' | '\r' => out.extend(character.escape_default()),
            _ if character.is_control() => {
                write!(out, "\\x{:02X}", character as u32).expect("writing to memory cannot fail");
            }
            _ => out.push(character),
        }
    }
    out + "\""
}
