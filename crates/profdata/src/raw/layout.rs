//! The raw header and function record, version by version.

use crate::bytes::{ByteOrder, Cursor, WORD};
use crate::profile::{Record, SiteSpan, Span};
use crate::sections::{RECORDS, VALUE_BLOCKS};
use crate::{FunctionHash, NameHash, ProfileKind, ReadError};

const HEADER: &str = "header";

/// Each magic number, with the byte order and pointer size that it announces.
pub(super) const MAGICS: [([u8; WORD], ByteOrder, usize); 4] = [
    (*b"\x81rforpl\xff", ByteOrder::Little, 8),
    (*b"\x81Rforpl\xff", ByteOrder::Little, 4),
    (*b"\xfflprofr\x81", ByteOrder::Big, 8),
    (*b"\xfflprofR\x81", ByteOrder::Big, 4),
];

/// What one raw version holds.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Layout {
    version: u32,
    binary_ids: bool,
    /// A record's pointers count from the record itself.
    relative_pointers: bool,
    bitmaps: bool,
    vtables: bool,
}

#[rustfmt::skip]
const LAYOUTS: [Layout; 5] = [
    Layout { version: 5,  binary_ids: false, relative_pointers: false, bitmaps: false, vtables: false },
    Layout { version: 7,  binary_ids: true,  relative_pointers: false, bitmaps: false, vtables: false },
    Layout { version: 8,  binary_ids: true,  relative_pointers: true,  bitmaps: false, vtables: false },
    Layout { version: 9,  binary_ids: true,  relative_pointers: true,  bitmaps: true,  vtables: false },
    Layout { version: 10, binary_ids: true,  relative_pointers: true,  bitmaps: true,  vtables: true },
];

/// A raw header. A word that its version lacks is 0.
#[derive(Clone, PartialEq, Eq)]
pub(super) struct Header {
    layout: Layout,
    pub order: ByteOrder,
    pub pointer_size: usize,
    pub kind: ProfileKind,
    pub binary_ids_size: u64,
    pub record_count: u64,
    pub padding_before_counters: u64,
    pub counter_count: u64,
    pub padding_after_counters: u64,
    pub bitmap_size: u64,
    pub padding_after_bitmap: u64,
    pub names_size: u64,
    counters_delta: u64,
    bitmap_delta: u64,
    pub vtable_count: u64,
    pub vtable_names_size: u64,
}

impl Header {
    /// Reads a header, and sets the cursor to its byte order.
    pub fn read(cursor: &mut Cursor) -> Result<Self, ReadError> {
        let offset = cursor.position();
        let magic = cursor.take(WORD as u64, HEADER)?;
        let Some(&(_, order, pointer_size)) = MAGICS.iter().find(|(known, ..)| known == magic)
        else {
            let cause =
                format!("a profile ends at offset {offset}, and what follows is not another");
            return Err(ReadError::malformed(HEADER, cause));
        };
        cursor.order = order;
        let version_word = cursor.word(HEADER)?;
        let version = version_word as u32;
        let Some(&layout) = LAYOUTS.iter().find(|layout| layout.version == version) else {
            let cause = format!(
                "raw version {version} is not supported, only 5 and 7 to 10 (LLVM 11 to 22)"
            );
            return Err(ReadError::Unsupported(cause));
        };
        let kind = ProfileKind::from_version_word(version_word)?;
        let mut word = |present: bool| if present { cursor.word(HEADER) } else { Ok(0) };
        let mut header = Self {
            layout,
            order,
            pointer_size,
            kind,
            binary_ids_size: word(layout.binary_ids)?,
            record_count: word(true)?,
            padding_before_counters: word(true)?,
            counter_count: word(true)?,
            padding_after_counters: word(true)?,
            bitmap_size: word(layout.bitmaps)?,
            padding_after_bitmap: word(layout.bitmaps)?,
            names_size: word(true)?,
            counters_delta: word(true)?,
            bitmap_delta: word(layout.bitmaps)?,
            vtable_count: {
                let _names_delta = word(true)?;
                word(layout.vtables)?
            },
            vtable_names_size: word(layout.vtables)?,
        };
        let last_value_kind = word(true)?;
        if header.bitmap_size == 0 {
            // It means nothing then, and differs from run to run.
            header.bitmap_delta = 0;
        }
        if last_value_kind >= header.value_kinds() as u64 {
            let cause = format!("value kind {last_value_kind} is unknown in raw version {version}");
            return Err(ReadError::Unsupported(cause));
        }
        Ok(header)
    }

    pub fn version(&self) -> u32 {
        self.layout.version
    }

    fn value_kinds(&self) -> usize {
        2 + usize::from(self.layout.vtables)
    }

    pub fn counter_size(&self) -> usize {
        if self.kind.contains(ProfileKind::SINGLE_BYTE_COVERAGE) {
            1
        } else {
            WORD
        }
    }

    #[inline(always)]
    pub fn pointer(&self, bytes: &[u8], offset: usize) -> u64 {
        match self.pointer_size {
            4 => self.order.u32(bytes, offset).into(),
            _ => self.order.u64(bytes, offset),
        }
    }

    /// The size of a vtable record: name hash, address and size (u32).
    pub fn vtable_record_size(&self) -> usize {
        (WORD + self.pointer_size + 4).next_multiple_of(WORD)
    }

    /// Where the fields of a function record lie, after its two hashes.
    pub fn record_fields(&self) -> RecordFields {
        let mut end = 2 * WORD;
        let mut field = |size: usize, count: usize| {
            let offset = end.next_multiple_of(size);
            end = offset + size * count;
            offset
        };
        let bitmaps = usize::from(self.layout.bitmaps);
        RecordFields {
            counters: field(self.pointer_size, 1),
            bitmap: field(self.pointer_size, bitmaps),
            // The values pointer follows, and means nothing outside the process.
            address: field(self.pointer_size, 2),
            counter_count: field(4, 1),
            site_counts: field(2, self.value_kinds()),
            bitmap_size: field(4, bitmaps),
            size: field(WORD, 0),
        }
    }

    /// Whether two sections of records under this header differ at most in what the loader moves:
    /// each record's function address and values pointer.
    pub fn same_but_for_addresses(&self, ours: &[u8], theirs: &[u8]) -> bool {
        let fields = self.record_fields();
        let mut mask = [0xff; 64];
        mask[fields.address..fields.counter_count].fill(0);
        match fields.size {
            40 => same_under_mask::<40>(ours, theirs, &mask),
            48 => same_under_mask::<48>(ours, theirs, &mask),
            64 => same_under_mask::<64>(ours, theirs, &mask),
            _ => false,
        }
    }

    /// Decodes and checks each function record, without its name, until `visit` returns false.
    /// Returns whether all were visited. The sections that the header sizes must be in the file.
    #[inline(always)]
    pub fn decode_records(
        &self,
        section: &[u8],
        mut visit: impl FnMut(usize, Record) -> bool,
    ) -> Result<bool, ReadError> {
        let (fields, order) = (self.record_fields(), self.order);
        let pointer_mask = u64::MAX >> (64 - 8 * self.pointer_size);
        let stride = if self.layout.relative_pointers {
            fields.size as u64
        } else {
            0
        };
        let counter_shift = self.counter_size().trailing_zeros();
        let timestamp = if self.kind.contains(ProfileKind::TEMPORAL_PROFILE) {
            WORD as u32 >> counter_shift
        } else {
            0
        };
        let mut next_site = 0u32;
        for (index, bytes) in section.chunks_exact(fields.size).enumerate() {
            let offset = |field: usize, delta: u64| {
                let pointer = self.pointer(bytes, field);
                pointer
                    .wrapping_sub(delta)
                    .wrapping_add(index as u64 * stride)
                    & pointer_mask
            };

            let counters_offset = offset(fields.counters, self.counters_delta);
            let (first, count) = (
                counters_offset >> counter_shift,
                order.u32(bytes, fields.counter_count),
            );
            if count <= timestamp
                || first << counter_shift != counters_offset
                || first.saturating_add(count.into()) > self.counter_count
            {
                let wanted = u64::from(count) << counter_shift;
                return Err(misplaced(
                    index,
                    "counters",
                    wanted,
                    counters_offset,
                    self.counter_count << counter_shift,
                ));
            }

            let mut bitmap = Span::default();
            if self.layout.bitmaps {
                bitmap.len = order.u32(bytes, fields.bitmap_size);
            }
            if bitmap.len > 0 {
                let start = offset(fields.bitmap, self.bitmap_delta);
                if start.saturating_add(bitmap.len.into()) > self.bitmap_size {
                    return Err(misplaced(
                        index,
                        "bitmap",
                        bitmap.len.into(),
                        start,
                        self.bitmap_size,
                    ));
                }
                bitmap.start = start as u32;
            }

            let site_count =
                |kind: usize| u32::from(order.u16(bytes, fields.site_counts + 2 * kind));
            let vtable_sites = if self.layout.vtables {
                site_count(2)
            } else {
                0
            };
            let sites = SiteSpan {
                start: next_site,
                counts: [site_count(0), site_count(1), vtable_sites],
            };
            let Some(after_sites) = next_site.checked_add(sites.all().len) else {
                return Err(ReadError::malformed(
                    VALUE_BLOCKS,
                    "the records claim over 2^32 sites",
                ));
            };
            next_site = after_sites;

            let record = Record {
                name_hash: NameHash(order.u64(bytes, 0)),
                hash: FunctionHash(order.u64(bytes, WORD)),
                name: Span::default(),
                counters: Span {
                    start: first as u32 + timestamp,
                    len: count - timestamp,
                },
                bitmap,
                sites,
            };
            if !visit(index, record) {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

/// With the size a constant, this compiles to a few vector instructions for each record.
fn same_under_mask<const SIZE: usize>(ours: &[u8], theirs: &[u8], mask: &[u8; 64]) -> bool {
    let mut differences = [0; SIZE];
    for (a, b) in ours
        .as_chunks::<SIZE>()
        .0
        .iter()
        .zip(theirs.as_chunks::<SIZE>().0)
    {
        for byte in 0..SIZE {
            differences[byte] |= a[byte] ^ b[byte];
        }
    }
    differences
        .iter()
        .zip(mask)
        .all(|(difference, mask)| difference & mask == 0)
}

/// Byte offsets within a function record.
pub(super) struct RecordFields {
    counters: usize,
    bitmap: usize,
    pub address: usize,
    counter_count: usize,
    site_counts: usize,
    bitmap_size: usize,
    pub size: usize,
}

#[cold]
fn misplaced(record: usize, what: &str, wanted: u64, offset: u64, found: u64) -> ReadError {
    let offset = offset as i64;
    let cause = format!(
        "record {record} has unusable {what}: wanted {wanted} bytes at offset {offset} of that section, found a section of {found}"
    );
    ReadError::malformed(RECORDS, cause)
}
