//! The three things that are done with a profile's description.

use instrlower_format::raw::WORD;

/// Receives a file piece by piece.
pub trait Sink {
    /// A piece that never changes.
    fn fixed(&mut self, bytes: &[u8]);
    /// Counters or bitmap bytes, all of which start as `blank`.
    fn counts(&mut self, len: usize, blank: u8);

    #[inline(always)]
    fn words<const N: usize>(&mut self, words: [u64; N]) {
        self.fixed(words.map(u64::to_ne_bytes).as_flattened());
    }

    fn pad(&mut self, after_len: usize) {
        self.fixed(&[0; WORD][..after_len.next_multiple_of(WORD) - after_len]);
    }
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

impl Sink for Hasher {
    #[inline(always)]
    fn words<const N: usize>(&mut self, words: [u64; N]) {
        let fold = |all: u64, &word| all.rotate_left(23).wrapping_add(word);
        self.mix(words.iter().fold(0, fold));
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

impl Sink for Writer<'_> {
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

impl Sink for Checker<'_> {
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
