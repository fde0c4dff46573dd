//! File name patterns, as in `LLVM_PROFILE_FILE`.

use core::iter;

use crate::image::IMAGE;
use crate::text::{Text, Warning};
use crate::{stock, sys};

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

fn has(pattern: &[u8], letter: u8) -> bool {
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
pub fn write_pool_stem(pattern: &[u8], build_hash: u64, directory: &[u8], out: &mut Text) {
    static NO_TMPDIR: Warning = Warning::new();
    let temporary = stock::environment(c"TMPDIR").unwrap_or_default();
    if has(pattern, b't') && temporary.is_empty() {
        NO_TMPDIR.give(
            pattern,
            format_args!("TMPDIR is not set; using default%c.profraw"),
        );
        return write_pool_stem(b"default", build_hash, directory, out);
    }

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
    if !is_absolute && !directory.is_empty() {
        out.push(directory).push(b"/");
    }

    let mut name_is_empty = true;
    for piece in pieces {
        name_is_empty = piece.text == b"/";
        match piece.specifier {
            None => out.push(piece.text),
            Some(b't') => out.push(temporary).push(b"/"),
            Some(b'p') => out.format(format_args!("{}", sys::process_id())),
            Some(b'h') => out.push(stock::host_name(&mut [0; 65])),
            Some(b'm') => out.format(format_args!("{build_hash:016x}")),
            Some(b'b') => {
                let bytes = IMAGE.build_id().iter();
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
