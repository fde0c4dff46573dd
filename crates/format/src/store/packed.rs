//! A window in little room: only the words that say that something has run.
//!
//! Each is two ULEB128 numbers: how many words have been left out since the last, and its value. A
//! word that holds any one-byte counter, which starts as 0xff, is inverted first. So a word that is
//! left out is always 0.

use core::ops::Range;

use crate::raw::WORD;
use crate::{Malformed, uleb128, version_word};

/// The most bytes that one word takes.
pub const MAX_ENTRY_SIZE: usize = 20;

/// The indexes of the words that are inverted. `counters` is where a window has them, in bytes.
pub fn inverted_words(version_word: u64, counters: Range<u64>) -> Range<u64> {
    match version_word::counter_size(version_word) == 1 && !counters.is_empty() {
        true => counters.start / WORD as u64..counters.end.div_ceil(WORD as u64),
        false => 0..0,
    }
}

/// Writes one window.
#[derive(Default)]
pub struct Packer {
    next: u64,
}

impl Packer {
    /// Takes words by ascending index, already inverted where they need to be.
    #[inline(always)]
    pub fn push(&mut self, index: u64, word: u64, out: &mut impl Extend<u8>) {
        if word != 0 {
            uleb128::write(index - self.next, out);
            uleb128::write(word, out);
            self.next = index + 1;
        }
    }
}

/// The index and value of each word that is there. The first that is malformed is the last.
pub fn unpack(mut bytes: &[u8]) -> impl Iterator<Item = Result<(u64, u64), Malformed>> {
    let mut next = 0_u64;
    let mut take = move |bytes: &mut &[u8]| {
        let index = next.checked_add(uleb128::take(bytes)?).ok_or(Malformed)?;
        next = index.checked_add(1).ok_or(Malformed)?;
        Ok((index, uleb128::take(bytes)?))
    };
    core::iter::from_fn(move || {
        (!bytes.is_empty()).then(|| take(&mut bytes).inspect_err(|_| bytes = &[]))
    })
}
