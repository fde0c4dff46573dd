//! The names by which a project says two things that matter to an edit: `constexpr`, and a switch of tests.

use std::collections::BTreeSet;

use super::code::{Class, Code, words};

const SWITCH: &[u8] = b"instrlower_test";

type Words = BTreeSet<Vec<u8>>;

pub struct Vocabulary {
    /// What makes a function one that the compiler may run: the keywords, and macros for them.
    pub constant: Words,
    /// `instrlower_test`, the functions that call it, and macros for those.
    pub switching: Words,
}

impl Default for Vocabulary {
    fn default() -> Self {
        Self {
            constant: [b"constexpr", b"consteval"].map(Vec::from).into(),
            switching: [SWITCH.into()].into(),
        }
    }
}

impl Vocabulary {
    /// Whether a source is worth reading.
    pub fn may_call_switch(text: &[u8]) -> bool {
        memchr::memmem::find(text, SWITCH).is_some()
    }

    /// Adds each macro whose definition has a word of the same sort.
    pub fn add_macros(&mut self, definitions: &[Vec<Vec<u8>>]) {
        for known in [&mut self.constant, &mut self.switching] {
            let mut has_grown = true;
            while std::mem::take(&mut has_grown) {
                for (name, rest) in definitions.iter().filter_map(|it| it.split_first()) {
                    has_grown |=
                        rest.iter().any(|it| known.contains(it)) && known.insert(name.clone());
                }
            }
        }
    }

    /// Whether some code calls one of the `switching` names, other than as a method.
    pub fn switches(&self, code: &[u8]) -> bool {
        let is_switching = |(start, word): (usize, &[u8])| {
            let is_method = matches!(code[..start].trim_ascii_end().last(), Some(b'.' | b'>'));
            !is_method && self.switching.contains(word)
        };
        words(code).any(is_switching)
    }
}

/// The words of each `#define`, from the macro's name on.
pub fn definitions(code: &Code) -> Vec<Vec<Vec<u8>>> {
    let directives = code.only(Class::Directive, 0..code.bytes.len());
    let definition = |line: &[u8]| {
        let mut words = words(line).map(|(_, word)| word.to_vec());
        (words.next()? == b"define").then(|| words.collect())
    };
    directives
        .split(|&byte| byte == b'\n')
        .filter_map(definition)
        .collect()
}
