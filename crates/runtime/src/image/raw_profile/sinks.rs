//! The three things that are done with a profile's description.

use core::array;

use instrlower_format::raw::{RecordLayout, WORD};

use crate::arch;

/// Each word is the bitwise or of that word in every record.
type Union = [u64; RecordLayout::MAX_SIZE / WORD];

/// A loop of at most 8 turns. The runtime is compiled for size, which would leave it a loop, and the
/// words in memory.
macro_rules! unrolled {
    ($index:ident < $end:expr => $body:expr) => {
        const { assert!($end <= 8) };
        unrolled!($index, $end, $body, 0 1 2 3 4 5 6 7)
    };
    ($index:ident, $end:expr, $body:expr, $($number:literal)*) => {$(
        if let Some($index) = Some($number).filter(|&index: &usize| index < $end) {
            $body
        }
    )*};
}

/// Receives a file piece by piece.
pub trait Sink {
    /// A piece that never changes.
    fn fixed(&mut self, bytes: &[u8]);
    /// Counters or bitmap bytes, all of which start as `blank`.
    fn counts(&mut self, len: usize, blank: u8);
    fn word(&mut self, word: u64);
    /// The function records, with zeros for their addresses.
    fn records(&mut self, records: &[u64], layout: &RecordLayout) -> Union;

    fn pad(&mut self, after_len: usize) {
        self.fixed(&[0; WORD][..after_len.next_multiple_of(WORD) - after_len]);
    }
}

/// What differs between sinks.
trait Steps {
    fn fixed(&mut self, bytes: &[u8]);
    fn counts(&mut self, len: usize, blank: u8);
    fn words<const N: usize>(&mut self, words: [u64; N]);
}

impl<T: Steps> Sink for T {
    fn fixed(&mut self, bytes: &[u8]) {
        Steps::fixed(self, bytes);
    }

    fn counts(&mut self, len: usize, blank: u8) {
        Steps::counts(self, len, blank);
    }

    fn word(&mut self, word: u64) {
        self.words([word]);
    }

    /// This is most of the work of starting up, so it is compiled for each size of record.
    fn records(&mut self, records: &[u64], layout: &RecordLayout) -> Union {
        match layout.size / WORD {
            6 => records_of_size::<6>(self, records, layout),
            8 => records_of_size::<8>(self, records, layout),
            _ => unreachable!(),
        }
    }
}

#[inline(always)]
fn records_of_size<const WORDS: usize>(
    sink: &mut impl Steps,
    records: &[u64],
    layout: &RecordLayout,
) -> Union {
    let relocated = layout.relocated_bytes();
    let mut mask = [u64::MAX; WORDS];
    mask[relocated.start / WORD..relocated.end / WORD].fill(0);
    let mut union = [0; WORDS];
    for record in records.as_chunks::<WORDS>().0 {
        // They are in no cache, and the processor does not look past the end of a page by itself.
        arch::prefetch(record.as_ptr().addr() + 4096);
        let mut masked = [0; WORDS];
        unrolled!(index < WORDS => {
            masked[index] = record[index] & mask[index];
            union[index] |= record[index];
        });
        sink.words(masked);
    }
    array::from_fn(|index| union.get(index).copied().unwrap_or(0))
}

#[derive(Default)]
pub struct Hasher {
    pub hash: u64,
    pub size: usize,
}

impl Hasher {
    fn mix(&mut self, word: u64) {
        let product = u128::from(self.hash ^ word) * 0x9e37_79b9_7f4a_7c15;
        self.hash = (product >> 64) as u64 ^ product as u64;
    }
}

impl Steps for Hasher {
    #[inline(always)]
    fn words<const N: usize>(&mut self, words: [u64; N]) {
        let mut all = 0_u64;
        unrolled!(index < N => all = all.rotate_left(23).wrapping_add(words[index]));
        self.mix(all);
        self.size += N * WORD;
    }

    fn fixed(&mut self, bytes: &[u8]) {
        let (words, last_bytes) = bytes.as_chunks();
        let (blocks, last_words) = words.as_chunks::<8>();
        for block in blocks {
            self.words(block.map(u64::from_ne_bytes));
        }
        for &word in last_words {
            self.words([u64::from_ne_bytes(word)]);
        }
        last_bytes.iter().for_each(|&byte| self.mix(byte.into()));
        self.size += last_bytes.len();
    }

    fn counts(&mut self, len: usize, _blank: u8) {
        self.size += len;
    }
}

pub struct Writer<'a>(pub &'a mut [u8]);

impl Writer<'_> {
    #[inline(always)]
    fn next(&mut self, len: usize) -> &mut [u8] {
        let (piece, rest) = core::mem::take(&mut self.0).split_at_mut(len);
        self.0 = rest;
        piece
    }
}

impl Steps for Writer<'_> {
    #[inline(always)]
    fn words<const N: usize>(&mut self, words: [u64; N]) {
        Steps::fixed(self, words.map(u64::to_ne_bytes).as_flattened());
    }

    #[inline(always)]
    fn fixed(&mut self, bytes: &[u8]) {
        self.next(bytes.len()).copy_from_slice(bytes);
    }

    fn counts(&mut self, len: usize, blank: u8) {
        self.next(len).fill(blank);
    }
}

pub struct Checker<'a> {
    pub rest: &'a [u8],
    pub matches: bool,
}

impl Steps for Checker<'_> {
    #[inline(always)]
    fn words<const N: usize>(&mut self, words: [u64; N]) {
        let (piece, rest) = self.rest.split_at(N * WORD);
        let pairs = piece.as_chunks().0.iter().zip(words);
        let differences = pairs.fold(0, |all, (&found, word)| {
            all | u64::from_ne_bytes(found) ^ word
        });
        self.matches &= differences == 0;
        self.rest = rest;
    }

    fn fixed(&mut self, bytes: &[u8]) {
        let (piece, rest) = self.rest.split_at(bytes.len());
        self.matches &= piece == bytes;
        self.rest = rest;
    }

    fn counts(&mut self, len: usize, _blank: u8) {
        self.rest = &self.rest[len..];
    }
}
