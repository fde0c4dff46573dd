//! The header of a raw profile.

use super::{Layout, WORD};

/// The words that follow the magic number and the version word. One that a version lacks is 0.
/// Sizes and paddings are in bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[allow(missing_docs, reason = "most fields are described by their names")]
pub struct Header {
    pub binary_ids_size: u64,
    pub record_count: u64,
    pub padding_before_counters: u64,
    pub counter_count: u64,
    pub padding_after_counters: u64,
    pub bitmap_size: u64,
    pub padding_after_bitmap: u64,
    pub names_size: u64,
    /// What the first record's counter pointer would be if it led to the start of the counters.
    pub counters_delta: u64,
    /// The same, for the bitmap.
    pub bitmap_delta: u64,
    /// The address of the names, or [`Header::POOL_NAMES_DELTA`].
    pub names_delta: u64,
    pub vtable_count: u64,
    pub vtable_names_size: u64,
    pub last_value_kind: u64,
}

impl Header {
    /// The `names_delta` of a pool's file, where LLVM's runtime writes an address. It tells readers
    /// that the value sites are empty because nothing records values, not because none was reached.
    pub const POOL_NAMES_DELTA: u64 = 0;

    /// The fields that a version has, in the file's order.
    fn fields(&mut self, layout: Layout) -> impl Iterator<Item = &mut u64> {
        let all = [
            (layout.binary_ids, &mut self.binary_ids_size),
            (true, &mut self.record_count),
            (true, &mut self.padding_before_counters),
            (true, &mut self.counter_count),
            (true, &mut self.padding_after_counters),
            (layout.bitmaps, &mut self.bitmap_size),
            (layout.bitmaps, &mut self.padding_after_bitmap),
            (true, &mut self.names_size),
            (true, &mut self.counters_delta),
            (layout.bitmaps, &mut self.bitmap_delta),
            (true, &mut self.names_delta),
            (layout.vtables, &mut self.vtable_count),
            (layout.vtables, &mut self.vtable_names_size),
            (true, &mut self.last_value_kind),
        ];
        all.into_iter()
            .filter_map(|(is_present, field)| is_present.then_some(field))
    }

    /// The size in bytes, with the magic number and the version word.
    pub fn size(layout: Layout) -> usize {
        (2 + Self::default().fields(layout).count()) * WORD
    }

    /// Reads the words that follow the version word.
    pub fn read<E>(
        layout: Layout,
        mut next_word: impl FnMut() -> Result<u64, E>,
    ) -> Result<Self, E> {
        let mut header = Self::default();
        for field in header.fields(layout) {
            *field = next_word()?;
        }
        Ok(header)
    }

    /// The words to write after the version word.
    pub fn words(mut self, layout: Layout) -> impl Iterator<Item = u64> {
        let mut words = [None; size_of::<Self>() / WORD];
        for (word, field) in words.iter_mut().zip(self.fields(layout)) {
            *word = Some(*field);
        }
        words.into_iter().flatten()
    }

    /// Where in the file the counters begin. `None` if the header's sizes overflow.
    pub fn counters_offset(&self, layout: Layout, record_size: usize) -> Option<u64> {
        let records = self.record_count.checked_mul(record_size as u64)?;
        [self.binary_ids_size, records, self.padding_before_counters]
            .into_iter()
            .try_fold(Self::size(layout) as u64, u64::checked_add)
    }
}
