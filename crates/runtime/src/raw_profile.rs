//! The `.profraw` file of this image, before anything has been counted.
//!
//! The stock runtime's own buffer would not do: it holds addresses, which differ between runs, and
//! lacks the value blocks that readers insist on. What is described here is the same in every run,
//! so one description serves to name pool files, to write them and to check them.

use core::array;

use crate::image::{IMAGE, Section};
use crate::stock;

const MAGIC: u64 = 0xff6c_7072_6f66_7281;
const SINGLE_BYTE_COVERAGE: u64 = 1 << 60;
const TIMESTAMPS: u64 = 1 << 63;

/// What differs between versions of the raw format.
pub struct Format {
    version: u32,
    has_bitmap: bool,
    has_vtables: bool,
    record_words: usize,
    /// The record's function address; the address of its values follows.
    address_word: usize,
    value_kinds: usize,
}

#[rustfmt::skip]
static FORMATS: [Format; 3] = [
    Format { version: 8, has_bitmap: false, has_vtables: false, record_words: 6, address_word: 3, value_kinds: 2 },
    Format { version: 9, has_bitmap: true, has_vtables: false, record_words: 8, address_word: 4, value_kinds: 2 },
    Format { version: 10, has_bitmap: true, has_vtables: true, record_words: 8, address_word: 4, value_kinds: 3 },
];

/// Counters are bytes that start as 0xff and become 0.
pub fn has_byte_counters() -> bool {
    stock::version_word() & SINGLE_BYTE_COVERAGE != 0
}

/// The first eight bytes of each function's counters say when it first ran.
pub fn has_timestamps() -> bool {
    stock::version_word() & TIMESTAMPS != 0
}

fn counter_size() -> usize {
    if has_byte_counters() { 1 } else { 8 }
}

/// Receives a file piece by piece.
trait Sink {
    /// A piece that never changes.
    fn fixed(&mut self, bytes: &[u8]);
    /// Counters or bitmap bytes, all of which start as `blank`.
    fn counts(&mut self, len: usize, blank: u8);

    #[inline(always)]
    fn words<const N: usize>(&mut self, words: [u64; N]) {
        self.fixed(words.map(u64::to_le_bytes).as_flattened());
    }

    #[inline(always)]
    fn word(&mut self, word: u64) {
        self.words([word]);
    }

    fn pad(&mut self, after_len: usize) {
        self.fixed(&[0; 8][..padding(after_len)]);
    }
}

fn padding(len: usize) -> usize {
    len.next_multiple_of(8) - len
}

impl Format {
    pub fn of_image() -> Option<&'static Self> {
        let version = stock::version_word() as u32;
        FORMATS.iter().find(|format| format.version == version)
    }

    fn records(&self) -> impl ExactSizeIterator<Item = &'static [u64]> {
        IMAGE.records().chunks_exact(self.record_words)
    }

    /// The offset and length of each function's part of the counter section.
    pub fn counter_ranges(&self) -> impl Iterator<Item = (usize, usize)> {
        let size = counter_size();
        self.records().map(move |record| {
            let start = record.as_ptr().addr().wrapping_add(record[2] as usize);
            let count = record[self.address_word + 2] as u32 as usize;
            (start.wrapping_sub(IMAGE.counters.start), count * size)
        })
    }

    /// How many sites the function has for each kind of value that it has any for.
    fn value_sites(&self, record: &[u64]) -> impl Iterator<Item = (u64, usize)> + Clone {
        // They are 16 bits each, after the 32 that count the counters.
        let tail = &record[self.address_word + 2..];
        let packed = tail[0] >> 32 | tail.get(1).map_or(0, |word| word << 32);
        let kinds = 0..self.value_kinds as u64;
        let sites = kinds.map(move |kind| (kind, usize::from((packed >> (16 * kind)) as u16)));
        sites.filter(|&(_, sites)| sites != 0)
    }

    fn header_words(&self) -> usize {
        11 + 3 * usize::from(self.has_bitmap) + 2 * usize::from(self.has_vtables)
    }

    /// The bitmap follows the counters, at the next multiple of 8.
    pub fn counters_offset(&self) -> usize {
        8 * (self.header_words() + self.records().len() * self.record_words) + binary_ids_size()
    }

    /// The same, in a profile that the stock runtime wrote, which may list further binary ids.
    pub fn counters_offset_given(&self, binary_ids: usize) -> usize {
        self.counters_offset() - binary_ids_size() + binary_ids
    }

    #[inline(always)]
    fn describe(&self, sink: &mut impl Sink) {
        self.describe_header(sink);
        let build_id = IMAGE.build_id();
        if !build_id.is_empty() {
            sink.word(build_id.len() as u64);
            sink.fixed(build_id);
            sink.pad(build_id.len());
        }

        // This is most of the work of starting up, so it is compiled for each size of record.
        let has_value_sites = match self.record_words {
            6 => self.describe_records::<6>(sink),
            _ => self.describe_records::<8>(sink),
        };

        let blank = if has_byte_counters() { 0xff } else { 0 };
        sink.counts(IMAGE.counters.len(), blank);
        sink.pad(IMAGE.counters.len());
        sink.counts(IMAGE.bitmap.len(), 0);
        sink.pad(IMAGE.bitmap.len());
        sink.fixed(IMAGE.names());
        sink.pad(IMAGE.names().len());
        if has_value_sites {
            self.records()
                .for_each(|record| self.describe_empty_values(record, sink));
        }
    }

    /// Returns whether any has value sites.
    #[inline(always)]
    fn describe_records<const WORDS: usize>(&self, sink: &mut impl Sink) -> bool {
        let mut kept = [u64::MAX; WORDS];
        kept[self.address_word..][..2].fill(0);
        let mut any_record = [0; WORDS];
        for record in IMAGE.records().as_chunks::<WORDS>().0 {
            sink.words::<WORDS>(array::from_fn(|index| record[index] & kept[index]));
            any_record = array::from_fn(|index| any_record[index] | record[index]);
        }
        self.value_sites(&any_record).next().is_some()
    }

    fn describe_header(&self, sink: &mut impl Sink) {
        let (counters, bitmap) = (IMAGE.counters, IMAGE.bitmap);
        // Profiles that are correlated with their binary later have no records, and no deltas.
        let delta = |section: Section| match self.records().len().min(section.len()) {
            0 => 0,
            _ => section.start.wrapping_sub(IMAGE.records_start()),
        };
        sink.word(MAGIC);
        sink.word(stock::version_word());
        let mut fields =
            |fields: &[usize]| fields.iter().for_each(|&field| sink.word(field as u64));
        fields(&[binary_ids_size(), self.records().len()]);
        fields(&[0, counters.len() / counter_size(), padding(counters.len())]);
        if self.has_bitmap {
            fields(&[bitmap.len(), padding(bitmap.len())]);
        }
        fields(&[IMAGE.names().len(), delta(counters)]);
        if self.has_bitmap {
            fields(&[delta(bitmap)]);
        }
        let (names_delta, vtables, vtable_names) = (0, 0, 0);
        fields(&[names_delta]);
        if self.has_vtables {
            fields(&[vtables, vtable_names]);
        }
        let last_value_kind = self.value_kinds - 1;
        fields(&[last_value_kind]);
    }

    /// A function's value block: every site is there, with no values.
    fn describe_empty_values(&self, record: &[u64], sink: &mut impl Sink) {
        let kinds = self.value_sites(record);
        let site_words = |sites: usize| sites.div_ceil(8);
        let words: usize = kinds.clone().map(|(_, sites)| 1 + site_words(sites)).sum();
        if words == 0 {
            return;
        }
        sink.word((8 * (1 + words)) as u64 | (kinds.clone().count() as u64) << 32);
        for (kind, sites) in kinds {
            sink.word(kind | (sites as u64) << 32);
            (0..site_words(sites)).for_each(|_| sink.word(0));
        }
    }

    pub fn identity(&self) -> Identity {
        let mut identity = Identity { hash: 0, size: 0 };
        self.describe(&mut identity);
        let size = identity.size;
        // Builds can differ in their code and still have the same records.
        if IMAGE.build_id().is_empty() {
            IMAGE
                .read_only_segments()
                .for_each(|segment| identity.fixed(segment));
        }
        Identity { size, ..identity }
    }

    /// `file` must have the identity's size.
    pub fn write(&self, file: &mut [u8]) {
        self.describe(&mut Writer(file));
    }

    /// Whether `file`, which must have the identity's size, differs in nothing but its counts.
    pub fn matches(&self, file: &[u8]) -> bool {
        let mut checker = Checker {
            rest: file,
            matches: true,
        };
        self.describe(&mut checker);
        checker.matches
    }
}

fn binary_ids_size() -> usize {
    match IMAGE.build_id().len() {
        0 => 0,
        len => 8 + len.next_multiple_of(8),
    }
}

/// Tells builds apart, and gives the size of this one's files.
pub struct Identity {
    pub hash: u64,
    pub size: usize,
}

impl Identity {
    fn mix(&mut self, word: u64) {
        let product = u128::from(self.hash ^ word) * 0x9e37_79b9_7f4a_7c15;
        self.hash = (product >> 64) as u64 ^ product as u64;
    }
}

impl Sink for Identity {
    #[inline(always)]
    fn words<const N: usize>(&mut self, words: [u64; N]) {
        let folded = words
            .iter()
            .fold(0u64, |all, &word| all.rotate_left(23).wrapping_add(word));
        self.mix(folded);
        self.size += 8 * N;
    }

    fn fixed(&mut self, bytes: &[u8]) {
        let (words, last_bytes) = bytes.as_chunks();
        let (blocks, last_words) = words.as_chunks::<8>();
        blocks
            .iter()
            .for_each(|block| self.words(block.map(u64::from_le_bytes)));
        last_words
            .iter()
            .for_each(|&word| self.word(u64::from_le_bytes(word)));
        last_bytes.iter().for_each(|&byte| self.mix(byte.into()));
        self.size += last_bytes.len();
    }

    fn counts(&mut self, len: usize, _blank: u8) {
        self.size += len;
    }
}

struct Writer<'a>(&'a mut [u8]);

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

struct Checker<'a> {
    rest: &'a [u8],
    matches: bool,
}

impl Sink for Checker<'_> {
    #[inline(always)]
    fn words<const N: usize>(&mut self, words: [u64; N]) {
        let (piece, rest) = self.rest.split_at(8 * N);
        let pairs = piece.as_chunks().0.iter().zip(words);
        let differences = pairs.fold(0, |all, (&found, word)| {
            all | u64::from_le_bytes(found) ^ word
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
