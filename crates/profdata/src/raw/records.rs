//! Decodes and compares the function records of a raw profile.

use instrlower_format::raw::{RecordField, RecordLayout};

use super::counters::{Lanes, timestamp_counters};
use super::header::Header;
use super::mixed_releases;
use crate::profile::{Record, SiteSpan, Span};
use crate::sections::{RECORDS, VALUE_BLOCKS};
use crate::{FunctionHash, NameHash, ReadError};

/// Decodes and checks each function record, without its name, until `visit` returns false.
/// Returns whether all were visited. The header must claim under 4 GiB of counters.
#[inline(always)]
pub(super) fn decode(
    header: &Header,
    section: &[u8],
    mut visit: impl FnMut(usize, Record) -> bool,
) -> Result<bool, ReadError> {
    let (layout, order) = (header.record_layout, header.order);
    let lanes = Lanes::new(header, section);
    let counter_shift = header.counter_size().trailing_zeros();
    let counters_size = header.fields.counter_count << counter_shift;
    let timestamp_counters = timestamp_counters(header.kind);
    let mut next_site = 0u32;
    for (index, bytes) in section.chunks_exact(layout.size).enumerate() {
        let offset = |field, delta| header.section_offset(bytes, index * layout.size, field, delta);

        let counters_offset = offset(RecordField::CounterPointer, header.fields.counters_delta);
        let count = order.u32(bytes, layout.offset(RecordField::CounterCount));
        let wanted = u64::from(count) << counter_shift;
        if count <= timestamp_counters || counters_offset.saturating_add(wanted) > counters_size {
            return Err(out_of_bounds(
                index,
                "counters",
                wanted,
                counters_offset,
                counters_size,
            ));
        }

        let mut bitmap = Span::default();
        if header.layout.bitmaps {
            bitmap.len = order.u32(bytes, layout.offset(RecordField::BitmapSize));
        }
        if bitmap.len > 0 {
            let start = offset(RecordField::BitmapPointer, header.fields.bitmap_delta);
            if start.saturating_add(bitmap.len.into()) > header.fields.bitmap_size {
                return Err(out_of_bounds(
                    index,
                    "bitmap",
                    bitmap.len.into(),
                    start,
                    header.fields.bitmap_size,
                ));
            }
            bitmap.start = start as u32;
        }

        let site_count = |kind: usize| {
            u32::from(order.u16(bytes, layout.offset(RecordField::SiteCounts) + 2 * kind))
        };
        let vtable_sites = if header.layout.vtables {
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
            name_hash: NameHash(order.u64(bytes, layout.offset(RecordField::NameHash))),
            hash: FunctionHash(order.u64(bytes, layout.offset(RecordField::FunctionHash))),
            name: Span::default(),
            counters: Span {
                start: lanes.index(counters_offset) + timestamp_counters,
                len: count - timestamp_counters,
            },
            bitmap,
            sites,
        };
        if !visit(index, record) {
            return Ok(false);
        }
    }
    mixed_releases::check_bitmaps(header, section)?;
    Ok(true)
}

/// Whether two sections of records differ at most in the pointers that the loader relocates.
pub(super) fn equal_but_for_relocations(layout: RecordLayout, ours: &[u8], theirs: &[u8]) -> bool {
    let mut mask = [0xff; RecordLayout::MAX_SIZE];
    mask[layout.relocated_bytes()].fill(0);
    match layout.size {
        40 => equal_under_mask::<40>(ours, theirs, &mask),
        48 => equal_under_mask::<48>(ours, theirs, &mask),
        64 => equal_under_mask::<64>(ours, theirs, &mask),
        // Always safe: the caller then decodes the records.
        _ => false,
    }
}

/// With the size a constant, this compiles to a few vector instructions for each record.
fn equal_under_mask<const SIZE: usize>(
    ours: &[u8],
    theirs: &[u8],
    mask: &[u8; RecordLayout::MAX_SIZE],
) -> bool {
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

#[cold]
fn out_of_bounds(record: usize, what: &str, wanted: u64, offset: u64, found: u64) -> ReadError {
    let offset = offset as i64;
    let cause = format!(
        "record {record} has unusable {what}: wanted {wanted} bytes at offset {offset} of that section, found a section of {found}"
    );
    ReadError::malformed(RECORDS, cause)
}
