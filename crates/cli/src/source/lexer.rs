//! A lexer that knows just enough of C, C++ and Rust to colour them, and to find their brackets. It takes any bytes.

use std::collections::HashMap;
use std::iter;
use std::ops::Range;
use std::path::Path;
use std::sync::LazyLock;

use memchr::memmem;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    C,
    Cxx,
    Rust,
}

impl Language {
    pub fn of(path: &Path) -> Self {
        match path.extension().and_then(|extension| extension.to_str()) {
            Some("rs") => Self::Rust,
            Some("c") => Self::C,
            _ => Self::Cxx,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Token {
    Plain,
    Comment,
    Keyword,
    Type,
    Function,
    String,
    Constant,
    /// Or a directive, or an attribute.
    Macro,
}

impl Token {
    /// Its class in the style sheet. These are short because a page can have a million of them.
    pub fn class(self) -> Option<char> {
        Some(match self {
            Self::Plain => return None,
            Self::Comment => 'c',
            Self::Keyword => 'k',
            Self::Type => 't',
            Self::Function => 'f',
            Self::String => 's',
            Self::Constant => 'n',
            Self::Macro => 'm',
        })
    }
}

const C_KEYWORDS: &str = "_Alignas _Alignof _Atomic _Generic _Noreturn _Static_assert \
    _Thread_local __attribute__ alignas alignof asm auto break case const constexpr continue \
    default do else enum extern for goto if inline register restrict return sizeof static \
    static_assert struct switch thread_local typedef typeof union volatile while";
const CXX_KEYWORDS: &str = "and catch class co_await co_return co_yield concept const_cast \
    consteval constinit decltype delete dynamic_cast explicit export final friend mutable \
    namespace new noexcept not operator or override private protected public reinterpret_cast \
    requires static_cast template this throw try typeid typename using virtual";
const RUST_KEYWORDS: &str = "as async await break const continue crate dyn else enum extern fn \
    for if impl in let loop match mod move mut pub ref return self static struct super trait \
    type unsafe use where while";
const C_TYPES: &str = "_Bool bool char double float int long short signed unsigned void";
const RUST_TYPES: &str =
    "bool char f32 f64 i8 i16 i32 i64 i128 isize str u8 u16 u32 u64 u128 usize";

type Words = HashMap<&'static [u8], Token>;

/// By language.
static RESERVED: LazyLock<[Words; 3]> = LazyLock::new(|| {
    let c = [
        (C_KEYWORDS, Token::Keyword),
        (C_TYPES, Token::Type),
        ("true false nullptr", Token::Constant),
    ];
    let cxx = [&c[..], &[(CXX_KEYWORDS, Token::Keyword)]].concat();
    let rust = [
        (RUST_KEYWORDS, Token::Keyword),
        (RUST_TYPES, Token::Type),
        ("true false", Token::Constant),
    ];
    [&c[..], &cxx, &rust].map(|lists| {
        let each = |&(words, token): &(&'static str, Token)| {
            words.split(' ').map(move |word| (word.as_bytes(), token))
        };
        lists.iter().flat_map(each).collect()
    })
});

/// Each token's kind and place. Together they have every byte, and punctuation comes byte by byte.
pub fn lex(text: &[u8], language: Language) -> impl Iterator<Item = (Token, Range<usize>)> {
    let mut end = 0;
    iter::from_fn(move || {
        let (start, rest) = (end, Some(&text[end..]).filter(|it| !it.is_empty())?);
        let (token, length) = match language {
            Language::Rust => rust_token(rest),
            _ => c_token(rest),
        }
        .unwrap_or_else(|| common_token(rest, language));
        end += length.min(rest.len());
        Some((token, start..end))
    })
}

/// The kind and length of the token that `text` begins with, if only C and C++ have it.
fn c_token(text: &[u8]) -> Option<(Token, usize)> {
    Some(match text {
        [b'/', b'/', ..] => (Token::Comment, through(text, 2, |byte| is_line_end(&byte))),
        [b'/', b'*', ..] => (Token::Comment, past(text, 2, b"*/")),
        [quote @ (b'"' | b'\''), ..] => {
            let length = through(text, 1, |byte| byte == *quote || is_line_end(&byte));
            (Token::String, length)
        }
        [b'#', ..] => {
            let end = skip(text, skip(text, 1, is_blank), is_in_word);
            let header = skip(text, end, is_blank);
            if text[..end].ends_with(b"include") && text.get(header) == Some(&b'<') {
                let length = through(text, header, |byte| byte == b'>' || is_line_end(&byte));
                return Some((Token::Macro, length));
            }
            (Token::Macro, end)
        }
        [b'R', b'"', ..] | [b'L' | b'u' | b'U', b'R', b'"', ..] | [b'u', b'8', b'R', b'"', ..] => {
            const LONGEST_DELIMITER: usize = 16;
            let start = past(text, 0, b"\"");
            let mut delimiter = text[start..].iter().take(LONGEST_DELIMITER + 1);
            let end = start + delimiter.position(|&byte| byte == b'(')?;
            let closing = [b")", &text[start..end], b"\""].concat();
            (Token::String, past(text, end, &closing))
        }
        _ => return None,
    })
}

/// The same for Rust.
fn rust_token(text: &[u8]) -> Option<(Token, usize)> {
    Some(match text {
        [b'/', b'/', ..] => (Token::Comment, past(text, 2, b"\n")),
        [b'/', b'*', ..] => (Token::Comment, nested(text, b"/*", b"*/")),
        [b'#', b'[', ..] | [b'#', b'!', b'[', ..] => {
            let length = through(text, 1, |byte| b"](=\n".contains(&byte));
            (Token::Macro, length - usize::from(text[length - 1] != b']'))
        }
        [b'"', ..] => (Token::String, through(text, 1, |byte| byte == b'"')),
        [b'\'', ..] => match skip(text, 1, is_in_word) {
            // A lifetime or a label.
            end @ 2.. if text.get(end) != Some(&b'\'') => (Token::Keyword, end),
            _ => (Token::String, through(text, 1, |byte| byte == b'\'')),
        },
        [b'r', b'"' | b'#', ..] | [b'b' | b'c', b'r', b'"' | b'#', ..] => {
            let start = past(text, 0, b"r");
            let quote = skip(text, start, |&byte| byte == b'#');
            if text.get(quote) != Some(&b'"') {
                return None;
            }
            let closing = [b"\"", &text[start..quote]].concat();
            (Token::String, past(text, quote + 1, &closing))
        }
        _ => return None,
    })
}

fn common_token(text: &[u8], language: Language) -> (Token, usize) {
    let mut end = skip(text, 0, is_in_word);
    if text[0].is_ascii_digit() {
        while let [b'.' | b'\'', b'0'..=b'9' | b'A'..=b'F', ..] | [b'\'', b'a'..=b'f', ..] =
            text[end..]
        {
            end = skip(text, end + 1, is_in_word);
        }
        return (Token::Constant, end);
    }
    let (word, after) = text.split_at(end);
    if word.is_empty() {
        return (Token::Plain, 1);
    }
    if let Some(&token) = RESERVED[language as usize].get(word) {
        return (token, end);
    }
    // The rest goes by the customs of naming.
    let is_rust = language == Language::Rust;
    let is_capitalised = word[0].is_ascii_uppercase();
    let token = match after {
        [b'!', b'(' | b'[' | b'{' | b' ', ..] if is_rust => return (Token::Macro, end + 1),
        [b'(', ..] if !(is_rust && is_capitalised) => Token::Function,
        [b'<', ..] if is_rust && !is_capitalised => Token::Function,
        _ if is_capitalised && end > 1 && !word.iter().any(u8::is_ascii_lowercase) => {
            Token::Constant
        }
        _ if (is_rust && is_capitalised) || word.ends_with(b"_t") => Token::Type,
        _ => Token::Plain,
    };
    (token, end)
}

fn is_in_word(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || *byte == b'_' || !byte.is_ascii()
}

fn is_blank(byte: &u8) -> bool {
    matches!(byte, b' ' | b'\t')
}

fn is_line_end(byte: &u8) -> bool {
    matches!(byte, b'\n' | b'\r')
}

/// The end of the run of `wanted` bytes at `start`.
fn skip(text: &[u8], start: usize, wanted: impl Fn(&u8) -> bool) -> usize {
    start + text[start..].iter().take_while(|byte| wanted(byte)).count()
}

/// The end of the first `closing` from `start` on, or else of the text.
fn past(text: &[u8], start: usize, closing: &[u8]) -> usize {
    memmem::find(&text[start..], closing).map_or(text.len(), |at| start + at + closing.len())
}

/// The same for a closing byte, which a backslash can escape.
fn through(text: &[u8], mut at: usize, closes: impl Fn(u8) -> bool) -> usize {
    while at < text.len() {
        at += match text[at..] {
            [b'\\', b'\r', b'\n', ..] => 3,
            [b'\\', ..] => 2,
            [byte, ..] if closes(byte) => return at + 1,
            _ => 1,
        };
    }
    text.len()
}

/// The end of the `closing` that matches the `opening` with which `text` begins.
fn nested(text: &[u8], opening: &[u8], closing: &[u8]) -> usize {
    let (mut at, mut depth) = (opening.len(), 1);
    while depth > 0 && at < text.len() {
        (at, depth) = match &text[at..] {
            rest if rest.starts_with(opening) => (at + opening.len(), depth + 1),
            rest if rest.starts_with(closing) => (at + closing.len(), depth - 1),
            _ => (at + 1, depth),
        };
    }
    at
}
