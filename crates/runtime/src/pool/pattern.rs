//! File name patterns, as in `LLVM_PROFILE_FILE`.

use core::iter;

use crate::os::text::Text;

/// What a pattern's specifiers, and its being relative, stand for.
pub struct Meanings<'a> {
    /// Empty if it has no name.
    pub current_directory: &'a [u8],
    /// `%t`
    pub temporary_directory: &'a [u8],
    /// `%p`
    pub process: u32,
    /// `%h`
    pub host: &'a [u8],
    /// `%m`
    pub build_hash: u64,
    /// `%b`
    pub build_id: &'a [u8],
}

struct Piece<'a> {
    text: &'a [u8],
    /// The letter of a `%` specifier; `None` for one byte of plain text.
    specifier: Option<u8>,
}

fn pieces(mut pattern: &[u8]) -> impl Iterator<Item = Piece<'_>> {
    iter::from_fn(move || {
        let digits = |rest: &[u8]| rest.iter().take_while(|byte| byte.is_ascii_digit()).count();
        let (len, specifier) = match pattern {
            [] => return None,
            [b'%', rest @ ..] if rest.get(digits(rest)) == Some(&b'm') => {
                (digits(rest) + 2, Some(b'm'))
            }
            [b'%', letter, ..] => (2, Some(*letter)),
            [b'%'] => (1, Some(b'%')),
            _ => (1, None),
        };
        let text = pattern.split_off(..len)?;
        Some(Piece { text, specifier })
    })
}

pub fn has(pattern: &[u8], letter: u8) -> bool {
    pieces(pattern).any(|piece| piece.specifier == Some(letter))
}

pub fn is_continuous(pattern: &[u8]) -> bool {
    has(pattern, b'c')
}

pub fn write_without_continuous(pattern: &[u8], out: &mut Text) {
    for piece in pieces(pattern).filter(|piece| piece.specifier != Some(b'c')) {
        out.push(piece.text);
    }
}

/// Writes the absolute path that the names of the pool's files begin with.
///
/// `out/run%c.profraw` gives `CWD/out/run-HASH`, and `run_%m%c.profraw` gives `CWD/run_HASH`.
/// Unknown specifiers are dropped, as the stock runtime drops them.
pub fn write_pool_stem(pattern: &[u8], meanings: &Meanings, out: &mut Text) {
    let (temporary, build_hash) = (meanings.temporary_directory, meanings.build_hash);
    // The extension, and a %c after it, go to the end of each name.
    let stem = pattern.strip_suffix(b"%c").unwrap_or(pattern);
    let stem = stem.strip_suffix(b".profraw").unwrap_or(stem);
    let mut pieces = pieces(stem)
        .filter(|piece| piece.specifier != Some(b'c'))
        .peekable();
    let is_absolute = pieces.peek().is_some_and(|first| match first.specifier {
        Some(b't') => temporary.starts_with(b"/"),
        _ => first.text == b"/",
    });
    if !is_absolute && !meanings.current_directory.is_empty() {
        out.push(meanings.current_directory).push(b"/");
    }

    let mut name_is_empty = true;
    for piece in pieces {
        name_is_empty = piece.text == b"/";
        match piece.specifier {
            None => out.push(piece.text),
            Some(b't') => out.push(temporary).push(b"/"),
            Some(b'p') => out.format(format_args!("{}", meanings.process)),
            Some(b'h') => out.push(meanings.host),
            Some(b'm') => out.format(format_args!("{build_hash:016x}")),
            Some(b'b') => {
                let bytes = meanings.build_id.iter();
                bytes.fold(&mut *out, |out, byte| {
                    out.format(format_args!("{byte:02x}"))
                })
            }
            Some(_) => continue,
        };
    }
    if !has(stem, b'm') {
        let separator = if name_is_empty { "" } else { "-" };
        out.format(format_args!("{separator}{build_hash:016x}"));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn written(write: impl FnOnce(&mut Text)) -> String {
        let mut buffer = [0; 100];
        let mut text = Text::new(&mut buffer);
        write(&mut text);
        String::from_utf8(text.into_bytes().to_vec()).unwrap()
    }

    #[test]
    fn a_stem_is_absolute_and_names_the_build_once() {
        let meanings = Meanings {
            current_directory: b"/cwd",
            temporary_directory: b"/tmp",
            process: 42,
            host: b"host",
            build_hash: 0xabc,
            build_id: &[0x01, 0xfe],
        };
        for (pattern, expected) in [
            ("out/run%c.profraw", "/cwd/out/run-HASH"),
            ("/out/run.profraw%c", "/out/run-HASH"),
            ("%c/run_%12m.profraw", "/run_HASH"),
            ("out/%c", "/cwd/out/HASH"),
            ("%t%b/%h_%p%z%c.raw", "/tmp/01fe/host_42.raw-HASH"),
            ("%c100%", "/cwd/100-HASH"),
        ] {
            let stem = written(|out| write_pool_stem(pattern.as_bytes(), &meanings, out));
            assert_eq!(stem.replace("0000000000000abc", "HASH"), expected);
        }
    }

    #[test]
    fn only_a_specifier_asks_for_a_pool() {
        assert!(is_continuous(b"a%m%c"));
        assert!(!is_continuous(b"a%%c") && !is_continuous(b"ac%"));
        let ordinary = written(|out| write_without_continuous(b"%cc%4m%c.%", out));
        assert_eq!(ordinary, "c%4m.%");
    }
}
