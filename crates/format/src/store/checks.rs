//! How damage is noticed.

use crate::Malformed;
use crate::raw::WORD;

const MULTIPLIER: u64 = 0x9e37_79b9_7f4a_7c15;

/// A checksum for what never changes. Any change within one word changes it.
pub struct Checksum;

impl Checksum {
    /// Each part is taken as words, the last of them padded with zeros, and then its length.
    pub fn of<const N: usize>(parts: [&[u8]; N]) -> u64 {
        let mix = |sum: u64, word: u64| (sum ^ word).wrapping_mul(MULTIPLIER).rotate_left(29);
        parts.into_iter().fold(MULTIPLIER, |sum, part| {
            let (words, rest) = part.as_chunks();
            let mut last = [0; WORD];
            last[..rest.len()].copy_from_slice(rest);
            let sum = (words.iter()).fold(sum, |sum, &word| mix(sum, u64::from_le_bytes(word)));
            mix(mix(sum, u64::from_le_bytes(last)), part.len() as u64)
        })
    }
}

/// A word that changes in one atomic step, and so carries its own check: a value of 48 bits, above
/// the exclusive or of its three 16-bit parts and a constant. Larger values give larger words.
pub struct Checked;

impl Checked {
    /// Every value is less.
    pub const LIMIT: u64 = 1 << 48;

    /// The word for a value.
    pub const fn encode(value: u64) -> u64 {
        value << 16 | (value ^ value >> 16 ^ value >> 32 ^ 0xa55a) & 0xffff
    }

    /// The value in a word.
    pub const fn decode(word: u64) -> Result<u64, Malformed> {
        match Self::encode(word >> 16) == word {
            true => Ok(word >> 16),
            false => Err(Malformed),
        }
    }
}
