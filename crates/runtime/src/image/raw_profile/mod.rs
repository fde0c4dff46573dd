//! The `.profraw` file of this image, before anything has been counted.
//!
//! The stock runtime's own buffer would not do: it holds addresses, which differ between runs, and
//! lacks the value blocks that readers insist on. What is described here is the same in every run,
//! so one description serves to name pool files, to write them and to check them.

mod sinks;
#[cfg(test)]
mod tests;
mod values;

use core::iter;

use instrlower_format::raw::{self, Header, Layout, RecordField, RecordLayout, WORD};
use instrlower_format::version_word;

use self::sinks::{Checker, Hasher, Sink, Writer};
use super::sections::{IMAGE, Section};
use super::{elf, stock};

#[derive(Clone, Copy)]
pub struct RawProfile {
    layout: Layout,
    record_layout: RecordLayout,
    version_word: u64,
    build_id: &'static [u8],
    records: &'static [u64],
    counters: Section,
    bitmap: Section,
    names: &'static [u8],
}

/// Tells builds apart, and gives the size of this one's files.
pub struct Identity {
    pub hash: u64,
    pub size: usize,
}

impl Identity {
    /// Makes the hash cover more.
    pub fn mix(&mut self, bytes: &[u8]) {
        let (hash, size) = (self.hash, 0);
        let mut hasher = Hasher { hash, size };
        hasher.word(bytes.len() as u64);
        hasher.fixed(bytes);
        self.hash = hasher.hash;
    }
}

impl RawProfile {
    /// `None` if the stock runtime's raw version is unknown.
    pub fn of_image() -> Option<Self> {
        let version_word = stock::version_word();
        let layout = Layout::of_version(version_word::version(version_word))
            .filter(|layout| layout.relative_pointers)?;
        Some(Self {
            layout,
            record_layout: RecordLayout::new(layout, size_of::<usize>()),
            version_word,
            build_id: elf::build_id(),
            records: IMAGE.records(),
            counters: IMAGE.counters,
            bitmap: IMAGE.bitmap,
            names: IMAGE.names(),
        })
    }

    fn records(&self) -> impl ExactSizeIterator<Item = &'static [u64]> + use<> {
        self.records.chunks_exact(self.record_layout.size / WORD)
    }

    /// The value that starts `skipped` bytes into a field, with whatever follows it in the same word.
    fn field(&self, record: &[u64], field: RecordField, skipped: usize) -> u64 {
        let offset = self.record_layout.offset(field) + skipped;
        record[offset / WORD] >> (8 * (offset % WORD))
    }

    /// The offset and length of each function's part of the counter section.
    pub fn counter_ranges(&self) -> impl Iterator<Item = (usize, usize)> {
        self.records().map(|record| {
            let distance = self.field(record, RecordField::CounterPointer, 0) as usize;
            let count = self.field(record, RecordField::CounterCount, 0) as u32 as usize;
            let start = record.as_ptr().addr().wrapping_add(distance);
            let len = count * version_word::counter_size(self.version_word);
            (start.wrapping_sub(self.counters.start), len)
        })
    }

    fn site_counts(&self, record: &[u64]) -> impl Iterator<Item = u16> + Clone {
        let kinds = 0..self.layout.value_kinds();
        kinds.map(move |kind| self.field(record, RecordField::SiteCounts, 2 * kind) as u16)
    }

    fn header(&self) -> Header {
        let padding = |len: usize| (len.next_multiple_of(WORD) - len) as u64;
        // Profiles that are correlated with their binary later have no records, and no deltas.
        let delta = |section: Section| match self.records.is_empty() || section.is_empty() {
            true => 0,
            false => section.start.wrapping_sub(self.records.as_ptr().addr()) as u64,
        };
        let counter_size = version_word::counter_size(self.version_word);
        Header {
            binary_ids_size: match self.build_id.len() {
                0 => 0,
                len => (WORD + len.next_multiple_of(WORD)) as u64,
            },
            record_count: self.records().len() as u64,
            counter_count: (self.counters.len() / counter_size) as u64,
            padding_after_counters: padding(self.counters.len()),
            bitmap_size: self.bitmap.len() as u64,
            padding_after_bitmap: padding(self.bitmap.len()),
            names_size: self.names.len() as u64,
            counters_delta: delta(self.counters),
            bitmap_delta: delta(self.bitmap),
            names_delta: Header::POOL_NAMES_DELTA,
            last_value_kind: self.layout.value_kinds() as u64 - 1,
            ..Header::default()
        }
    }

    /// The bitmap follows the counters, at the next word.
    pub fn counters_offset(&self) -> usize {
        self.counters_offset_under(&self.header())
    }

    /// The same, in a profile that the stock runtime wrote, which may list further binary IDs.
    /// `word` reads that profile.
    pub fn counters_offset_in(&self, word: impl Fn(usize) -> u64) -> usize {
        let mut after_version = (2..).map(word);
        let header = Header::read(self.layout, || after_version.next().ok_or(()));
        self.counters_offset_under(&header.expect("an endless range"))
    }

    fn counters_offset_under(&self, header: &Header) -> usize {
        let offset = header.counters_offset(self.layout, self.record_layout.size);
        offset.expect("a profile that fits in memory") as usize
    }

    fn describe(&self, sink: &mut dyn Sink) {
        sink.word(raw::MAGIC_64);
        sink.word(self.version_word);
        for word in self.header().words(self.layout) {
            sink.word(word);
        }
        if !self.build_id.is_empty() {
            sink.word(self.build_id.len() as u64);
            sink.fixed(self.build_id);
            sink.pad(self.build_id.len());
        }

        let union = sink.records(self.records, &self.record_layout);
        let has_value_sites = self.site_counts(&union).any(|sites| sites != 0);

        let has_byte_counters = self.version_word & version_word::SINGLE_BYTE_COVERAGE != 0;
        sink.counts(
            self.counters.len(),
            if has_byte_counters { 0xff } else { 0 },
        );
        sink.pad(self.counters.len());
        sink.counts(self.bitmap.len(), 0);
        sink.pad(self.bitmap.len());
        sink.fixed(self.names);
        sink.pad(self.names.len());
        if has_value_sites {
            for record in self.records() {
                raw::empty_value_block(self.site_counts(record), |[low, high]| {
                    sink.word(u64::from(low) | u64::from(high) << 32);
                });
            }
        }
    }

    /// Builds can differ in their code and still have the same records, so without a build ID the
    /// hash also covers `code`.
    pub fn identity(&self, code: impl Iterator<Item = &'static [u8]>) -> Identity {
        let mut hasher = Hasher::default();
        self.describe(&mut hasher);
        let size = hasher.size;
        if self.build_id.is_empty() {
            code.for_each(|segment| hasher.fixed(segment));
        }
        let hash = hasher.hash;
        Identity { hash, size }
    }

    /// The same without reading the records, which takes most of the time. The hash then tells builds
    /// apart only as far as their IDs do, and the size leaves out any value blocks.
    pub fn outline(&self) -> Identity {
        let records = &[];
        let mut outline = Self { records, ..*self }.identity(iter::empty());
        outline.size += size_of_val(self.records);
        outline.mix(&outline.size.to_le_bytes());
        outline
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
