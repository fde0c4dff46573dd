//! Messages to the user, on standard error.

use std::fmt::Display;
use std::io::Write;

use anstyle::AnsiColor;

pub fn error(message: impl Display) {
    print("error", AnsiColor::Red, message);
}

pub fn warning(message: impl Display) {
    print("warning", AnsiColor::Yellow, message);
}

pub fn note(message: impl Display) {
    print("note", AnsiColor::Cyan, message);
}

/// With standard error closed there is nobody left to tell.
fn print(level: &str, colour: AnsiColor, message: impl Display) {
    let style = colour.on_default().bold();
    let text = format!("{message:#}");
    let lines = Vec::from_iter(text.lines().map(printable)).join("\n");
    let line = format!("instrlower: {style}{level}:{style:#} {lines}\n");
    let _ = anstream::stderr().write_all(line.as_bytes());
}

/// Spells out the characters that a terminal would obey.
pub fn printable(text: &str) -> String {
    let mut printable = String::with_capacity(text.len());
    for character in text.chars() {
        match character.is_control() {
            true => printable.extend(character.escape_default()),
            false => printable.push(character),
        }
    }
    printable
}

/// The first few items, and how many more there are.
pub fn some_of(items: impl IntoIterator<Item = impl Display>) -> String {
    const SHOWN: usize = 5;
    let mut items = items.into_iter();
    let shown = Vec::from_iter(items.by_ref().take(SHOWN).map(|item| item.to_string()));
    match items.count() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}
