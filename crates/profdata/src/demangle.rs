//! Makes the names of C++ and Rust functions readable.

use std::borrow::Cow;

/// Demangles the symbol in a function's name, or returns the name as it is.
///
/// The symbol of a local function follows its file and `:` or `;`, which are kept.
///
/// ```
/// # use instrlower_profdata::demangle;
/// assert_eq!(demangle("a.cc:_ZL5twicei"), "a.cc:twice(int)");
/// assert_eq!(demangle("_RNvCs1234_5crate4main"), "crate::main");
/// assert_eq!(demangle("f"), "f");
/// ```
pub fn demangle(name: &str) -> Cow<'_, str> {
    match readable_symbol(name.as_bytes()) {
        Some((start, symbol)) => Cow::Owned([&name[..start], &symbol].concat()),
        None => Cow::Borrowed(name),
    }
}

/// Like [`demangle`], for a name whose file need not be UTF-8.
pub fn demangle_bytes(name: &[u8]) -> Cow<'_, [u8]> {
    match readable_symbol(name) {
        Some((start, symbol)) => Cow::Owned([&name[..start], symbol.as_bytes()].concat()),
        None => Cow::Borrowed(name),
    }
}

/// Where a name's symbol starts, and that symbol demangled.
fn readable_symbol(name: &[u8]) -> Option<(usize, String)> {
    let start = memchr::memrchr2(b':', b';', name).map_or(0, |separator| separator + 1);
    // Without this, a C function called `f` would demangle as the type `float`.
    let symbol = str::from_utf8(&name[start..])
        .ok()
        .filter(|symbol| symbol.starts_with('_'))?;
    let readable = match rustc_demangle::try_demangle(symbol) {
        Ok(rust) => format!("{rust:#}"),
        Err(_) => cpp_demangle::Symbol::new(symbol).ok()?.demangle().ok()?,
    };
    Some((start, readable))
}
