//! Seeded programs that use what makes coverage mappings hard.

pub mod c;
pub mod rust;

use fastrand::Rng;

/// A grammar: each symbol with the texts that it may stand for, the first of which has no recursion.
type Grammar<'a> = &'a dyn Fn(char) -> Vec<&'static str>;

/// Replaces each `$X` in `text` by a random choice for `X`, `$N` by a small number, and `$_` by a
/// space or a line break.
fn expand(text: &str, grammar: Grammar, depth: u32, rng: &mut Rng) -> String {
    let mut pieces = text.split('$');
    let mut out = pieces.next().unwrap().to_owned();
    for piece in pieces {
        match piece.chars().next().unwrap() {
            'N' => out += &rng.u32(1..7).to_string(),
            '_' => out += ["\n", "\n", " ", " ", "\n\n", "\n// A comment.\n"][rng.usize(..6)],
            symbol => {
                let choices = grammar(symbol);
                let choice = if depth == 0 {
                    0
                } else {
                    rng.usize(..choices.len())
                };
                out += &expand(choices[choice], grammar, depth.saturating_sub(1), rng);
            }
        }
        out += &piece[1..];
    }
    out
}
