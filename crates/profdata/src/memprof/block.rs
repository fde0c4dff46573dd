//! The measurements of one allocation context, which LLVM calls a MemInfoBlock, and sets of their
//! fields, which it calls schemas.

use std::ops::Range;

macro_rules! fields {
    ($($name:ident: $size:literal,)*) => {
        /// A measurement, under the name that it has in YAML. Files number these from 1.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(super) enum Field {
            $($name,)*
        }

        /// Each field with its name and its size in bytes.
        const FIELDS: &[(Field, &str, usize)] = &[$((Field::$name, stringify!($name), $size),)*];
    };
}

fields! {
    AllocCount: 4,
    TotalAccessCount: 8,
    MinAccessCount: 8,
    MaxAccessCount: 8,
    TotalSize: 8,
    MinSize: 4,
    MaxSize: 4,
    AllocTimestamp: 4,
    DeallocTimestamp: 4,
    TotalLifetime: 8,
    MinLifetime: 4,
    MaxLifetime: 4,
    AllocCpuId: 4,
    DeallocCpuId: 4,
    NumMigratedCpu: 4,
    NumLifetimeOverlaps: 4,
    NumSameAllocCpu: 4,
    NumSameDeallocCpu: 4,
    DataTypeId: 8,
    TotalAccessDensity: 8,
    MinAccessDensity: 4,
    MaxAccessDensity: 4,
    TotalLifetimeAccessDensity: 8,
    MinLifetimeAccessDensity: 4,
    MaxLifetimeAccessDensity: 4,
    AccessHistogramSize: 4,
    AccessHistogram: 8,
}

/// Where each field begins in a block, and then where the last one ends.
const OFFSETS: [usize; FIELDS.len() + 1] = {
    let mut offsets = [0; FIELDS.len() + 1];
    let mut index = 0;
    while index < FIELDS.len() {
        offsets[index + 1] = offsets[index] + FIELDS[index].2;
        index += 1;
    }
    offsets
};

impl Field {
    /// The number by which a file's schema names it.
    pub fn tag(self) -> u64 {
        self as u64 + 1
    }

    pub fn name(self) -> &'static str {
        FIELDS[self as usize].1
    }

    /// Its bytes in a block.
    pub fn range(self) -> Range<usize> {
        OFFSETS[self as usize]..OFFSETS[self as usize + 1]
    }
}

/// A set of fields, one bit each.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Schema(u32);

impl Schema {
    pub const FULL: Self = Self::up_to(Field::AccessHistogram);
    /// What the compiler needs to tell cold allocations from the others.
    pub const HOT_COLD: Self = Self(0)
        .with(Field::AllocCount)
        .with(Field::TotalSize)
        .with(Field::TotalLifetime)
        .with(Field::TotalLifetimeAccessDensity);

    pub const fn up_to(last: Field) -> Self {
        Self((2 << last as u32) - 1)
    }

    pub const fn with(self, field: Field) -> Self {
        Self(self.0 | 1 << field as u32)
    }

    pub fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }

    pub fn contains(self, field: Field) -> bool {
        self.with(field) == self
    }

    /// In the order of their tags.
    pub fn fields(self) -> impl Iterator<Item = Field> + Clone {
        let all = FIELDS.iter().map(|&(field, ..)| field);
        all.filter(move |&field| self.contains(field))
    }
}

/// Every field, little-endian and without padding, as a raw file has them.
#[derive(Clone, Debug)]
pub(super) struct MemInfoBlock(pub [u8; OFFSETS[FIELDS.len()]]);

impl Default for MemInfoBlock {
    fn default() -> Self {
        Self([0; _])
    }
}

impl MemInfoBlock {
    pub fn get(&self, field: Field) -> u64 {
        let (bytes, mut word) = (&self.0[field.range()], [0; 8]);
        word[..bytes.len()].copy_from_slice(bytes);
        u64::from_le_bytes(word)
    }

    /// A value that is too large for the field loses its upper bits.
    #[cfg(feature = "memprof")]
    pub fn set(&mut self, field: Field, value: u64) {
        let bytes = &mut self.0[field.range()];
        bytes.copy_from_slice(&value.to_le_bytes()[..bytes.len()]);
    }
}
