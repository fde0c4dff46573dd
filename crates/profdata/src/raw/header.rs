//! Reads a raw header, which says how to decode the rest of the profile.

use instrlower_format::raw::{self, Layout, MAGIC_32, MAGIC_64, RecordField, RecordLayout};
use instrlower_format::version_word;

use crate::bytes::{ByteOrder, Cursor, WORD};
use crate::{ProfileKind, ReadError};

const HEADER: &str = "header";

/// Each magic number, with the byte order and pointer size that it announces.
const MAGICS: [([u8; WORD], ByteOrder, usize); 4] = [
    (MAGIC_64.to_le_bytes(), ByteOrder::Little, 8),
    (MAGIC_32.to_le_bytes(), ByteOrder::Little, 4),
    (MAGIC_64.to_be_bytes(), ByteOrder::Big, 8),
    (MAGIC_32.to_be_bytes(), ByteOrder::Big, 4),
];

/// Whether `bytes` begin with a magic number, or are a truncated one.
pub(crate) fn has_magic(bytes: &[u8]) -> bool {
    let head = &bytes[..bytes.len().min(WORD)];
    MAGICS.iter().any(|(magic, ..)| magic.starts_with(head))
}

/// A raw header, with what its magic number and version word imply.
#[derive(Clone, PartialEq, Eq)]
pub(super) struct Header {
    pub layout: Layout,
    pub record_layout: RecordLayout,
    pub order: ByteOrder,
    pub pointer_size: usize,
    pub kind: ProfileKind,
    pub fields: raw::Header,
    /// Whether our runtime wrote it, for a pool.
    pub is_from_pool: bool,
}

impl Header {
    /// Reads a header, and sets the cursor to its byte order.
    pub fn read(cursor: &mut Cursor) -> Result<Self, ReadError> {
        let header = Self::read_version(cursor)?;
        let layout = header.layout;
        header.with_fields(layout, cursor)
    }

    /// Reads the magic number and the version word, and leaves the fields 0.
    pub fn read_version(cursor: &mut Cursor) -> Result<Self, ReadError> {
        let offset = cursor.position();
        let magic = cursor.take(WORD as u64, HEADER)?;
        let Some(&(_, order, pointer_size)) = MAGICS.iter().find(|(known, ..)| known == magic)
        else {
            let cause =
                format!("a profile ends at offset {offset}, and what follows is not another");
            return Err(ReadError::malformed(HEADER, cause));
        };
        cursor.order = order;
        let word = cursor.word(HEADER)?;
        let version = version_word::version(word);
        let Some(layout) = Layout::of_version(version) else {
            let cause = format!(
                "raw version {version} is not supported, only 5 and 7 to 10 (LLVM 11 to 22)"
            );
            return Err(ReadError::Unsupported(cause));
        };
        Ok(Self {
            layout,
            record_layout: RecordLayout::new(layout, pointer_size),
            order,
            pointer_size,
            kind: kind_of(word)?,
            fields: raw::Header::default(),
            is_from_pool: false,
        })
    }

    /// Reads the fields that follow the version word, as `layout` has them.
    pub fn with_fields(self, layout: Layout, cursor: &mut Cursor) -> Result<Self, ReadError> {
        let version = layout.version;
        let mut fields = raw::Header::read(layout, || cursor.word(HEADER))?;
        let last_value_kind = fields.last_value_kind;
        if last_value_kind >= layout.value_kinds() as u64 {
            let cause = format!("value kind {last_value_kind} is unknown in raw version {version}");
            return Err(ReadError::Unsupported(cause));
        }
        let is_from_pool = fields.names_delta == raw::Header::POOL_NAMES_DELTA;
        // Unused addresses are cleared, so that runs of one program have equal headers under ASLR.
        fields.names_delta = 0;
        if fields.bitmap_size == 0 {
            fields.bitmap_delta = 0;
        }
        Ok(Self {
            layout,
            record_layout: RecordLayout::new(layout, self.pointer_size),
            fields,
            is_from_pool,
            ..self
        })
    }

    pub fn counter_size(&self) -> usize {
        version_word::counter_size(self.kind.bits())
    }

    pub fn vtable_record_size(&self) -> usize {
        raw::vtable_record_size(self.pointer_size)
    }

    /// Where the record at `position` points in the counters. `None` if `records` ends too soon.
    pub fn counters_offset(&self, records: &[u8], position: usize) -> Option<u64> {
        let (field, delta) = (RecordField::CounterPointer, self.fields.counters_delta);
        let end = position + self.record_layout.offset(field) + self.pointer_size;
        Some(self.section_offset(records.get(position..end)?, position, field, delta))
    }

    /// Where a pointer in `record`, which lies at `position`, leads in the section with this `delta`.
    #[inline(always)]
    pub fn section_offset(
        &self,
        record: &[u8],
        position: usize,
        field: RecordField,
        delta: u64,
    ) -> u64 {
        let pointer = self.pointer(record, self.record_layout.offset(field));
        let origin = if self.layout.relative_pointers {
            position as u64
        } else {
            0
        };
        pointer.wrapping_sub(delta).wrapping_add(origin) & u64::MAX >> (64 - 8 * self.pointer_size)
    }

    #[inline(always)]
    pub fn pointer(&self, bytes: &[u8], offset: usize) -> u64 {
        match self.pointer_size {
            4 => self.order.u32(bytes, offset).into(),
            _ => self.order.u64(bytes, offset),
        }
    }
}

fn kind_of(version_word: u64) -> Result<ProfileKind, ReadError> {
    let kind = ProfileKind::from_version_word(version_word)?;
    if kind.contains(ProfileKind::MEMPROF) {
        let cause = "it has the MemProf flag, which only indexed profiles may have";
        return Err(ReadError::malformed(HEADER, cause));
    }
    Ok(kind)
}
