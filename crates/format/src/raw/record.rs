//! The function record: LLVM's `__llvm_profile_data`.

use core::ops::Range;

use super::{Layout, WORD};

/// A field of a function record.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RecordField {
    /// A word: the first eight bytes of the MD5 of the function's name.
    NameHash,
    /// A word that changes with the function's control flow.
    FunctionHash,
    /// As wide as a pointer: where the counters are. See [`Layout::relative_pointers`].
    CounterPointer,
    /// The same, for the MC/DC bitmap.
    BitmapPointer,
    /// A pointer, or null, by which the targets of indirect calls are recognised.
    FunctionAddress,
    /// A pointer to the function's value sites, which means nothing outside the process.
    ValuesPointer,
    /// 32 bits.
    CounterCount,
    /// 16 bits for each of [`Layout::value_kinds`].
    SiteCounts,
    /// 32 bits: the bitmap's size in bytes.
    BitmapSize,
}

impl RecordField {
    const ALL: [Self; 9] = [
        Self::NameHash,
        Self::FunctionHash,
        Self::CounterPointer,
        Self::BitmapPointer,
        Self::FunctionAddress,
        Self::ValuesPointer,
        Self::CounterCount,
        Self::SiteCounts,
        Self::BitmapSize,
    ];

    /// The fields that a version has, in order. Each is aligned to the size of its elements.
    pub fn all_in(layout: Layout) -> impl Iterator<Item = Self> {
        let is_for_bitmap = |field| matches!(field, Self::BitmapPointer | Self::BitmapSize);
        Self::ALL
            .into_iter()
            .filter(move |&field| layout.bitmaps || !is_for_bitmap(field))
    }

    fn element_size_and_count(self, layout: Layout, pointer_size: usize) -> (usize, usize) {
        match self {
            Self::NameHash | Self::FunctionHash => (WORD, 1),
            Self::CounterPointer
            | Self::BitmapPointer
            | Self::FunctionAddress
            | Self::ValuesPointer => (pointer_size, 1),
            Self::CounterCount | Self::BitmapSize => (4, 1),
            Self::SiteCounts => (2, layout.value_kinds()),
        }
    }
}

/// Where the fields of a function record lie, for one version and size of pointer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RecordLayout {
    offsets: [u8; RecordField::ALL.len()],
    /// The record's size in bytes, a multiple of a word.
    pub size: usize,
}

impl RecordLayout {
    /// No record is larger.
    pub const MAX_SIZE: usize = 64;

    /// `pointer_size` is 4 or 8.
    pub fn new(layout: Layout, pointer_size: usize) -> Self {
        let mut offsets = [0; RecordField::ALL.len()];
        let mut end = 0_usize;
        for field in RecordField::all_in(layout) {
            let (size, count) = field.element_size_and_count(layout, pointer_size);
            let offset = end.next_multiple_of(size);
            offsets[field as usize] = offset as u8;
            end = offset + size * count;
        }
        let size = end.next_multiple_of(WORD);
        Self { offsets, size }
    }

    /// The byte offset of a field, which the version must have.
    #[inline(always)]
    pub fn offset(&self, field: RecordField) -> usize {
        self.offsets[field as usize].into()
    }

    /// The bytes that differ between runs of one program, because the loader relocates them.
    pub fn relocated_bytes(&self) -> Range<usize> {
        self.offset(RecordField::FunctionAddress)..self.offset(RecordField::CounterCount)
    }
}
