//! Recognises the profile of a program whose objects were compiled by two LLVM releases.
//!
//! The linker joins their function records whatever their layout, and the runtime's header describes
//! only its own. Every layout begins with the same three fields, the last of which points to the
//! counters, so a record can be recognised without knowing its layout.

use instrlower_format::raw::{Layout, RecordField, RecordLayout};

use super::header::Header;
use super::records;
use crate::bytes::Cursor;
use crate::limits::check_file_size;
use crate::sections::RECORDS;
use crate::{Profile, ReadError};

/// Why the profile at `cursor` could not be read, if two releases are the cause.
#[cold]
pub(super) fn diagnose(mut cursor: Cursor) -> Option<ReadError> {
    let stated = Header::read_version(&mut cursor).ok()?;
    let read_as = |layout| {
        let mut cursor = cursor.clone();
        let header = stated.clone().with_fields(layout, &mut cursor).ok()?;
        cursor.take(header.fields.binary_ids_size, RECORDS).ok()?;
        let (count, size) = (header.fields.record_count, header.record_layout.size);
        let records = cursor.array(count, size, RECORDS).ok()?;
        // What follows the records may be missing, since such a program often dies as it writes.
        let counter_size = header.counter_size() as u64;
        check_file_size(header.fields.counter_count.saturating_mul(counter_size)).ok()?;
        Some((header, records))
    };
    let is_sound = |(header, records): &(Header, &[u8])| points_to_counters(header, records, 0, 1);
    let own = read_as(stated.layout);
    // An object built for IR PGO brings its own version word, which the runtime puts in its header.
    if !own.as_ref().is_some_and(is_sound)
        && let Some((header, _)) = Layout::ALL.into_iter().filter_map(read_as).find(is_sound)
    {
        let (word, layout) = (stated.layout.version, header.layout.version);
        return Some(two_releases(format!(
            "the header is of raw version {layout}, but its version word says {word}"
        )));
    }
    let (header, records) = own?;
    diagnose_records(&header, records)
}

/// Looks for a foreign layout in the first bad record, or in the one before, which may have passed.
fn diagnose_records(header: &Header, section: &[u8]) -> Option<ReadError> {
    let mut first_bad = 0;
    let decoded = records::decode(header, section, |index, _| {
        first_bad = index + 1;
        true
    });
    if decoded.is_ok() || first_bad == header.fields.record_count as usize {
        return None;
    }
    let size = header.record_layout.size;
    let is_foreign = |index: usize| {
        let position = index * size;
        // A pool clears what it takes for addresses, and drops the rest of a last record.
        let is_mangled =
            header.is_from_pool && index == first_bad && position + size == section.len();
        is_mangled && points_to_counters(header, section, position, 1)
            || other_sizes(header).any(|other| {
                has_counters_as(other, header, section, position)
                    || points_to_counters(header, section, position + other.size, 1)
            })
    };
    let index = (first_bad.saturating_sub(1)..=first_bad).find(|&index| is_foreign(index))?;
    Some(foreign_record(header, index))
}

/// Checks for what decodes without an error: a smaller record at the end of the section.
pub(super) fn check_last_record(
    header: &Header,
    section: &[u8],
    profile: &Profile,
) -> Result<(), ReadError> {
    let Some(last) = profile.table.records.last() else {
        return Ok(());
    };
    // LLVM's runtime fills it up with whatever follows in memory. Its number of counters then lies
    // in the values pointer, which is null in a function without sites.
    let position = section.len() - header.record_layout.size;
    if last.sites.all().len == 0
        && other_sizes(header).any(|other| {
            other.size < header.record_layout.size
                && has_counters_as(other, header, section, position)
        })
    {
        return Err(foreign_record(header, profile.table.records.len() - 1));
    }
    if header.is_from_pool {
        check_last_counters(profile)?;
    }
    Ok(())
}

/// Checks for such a record in a pool or a store, which leave it out, but not its counters.
pub(crate) fn check_last_counters(profile: &Profile) -> Result<(), ReadError> {
    let unclaimed = &profile.counters[profile.table.counters_end()..];
    if unclaimed.iter().any(|&count| count != 0) {
        return Err(two_releases("the last counters belong to no record".into()));
    }
    Ok(())
}

/// Checks for MC/DC bitmaps that would be lost: versions 9 and 10 have records of one size, but
/// keep the bitmap's size in different places.
pub(super) fn check_bitmaps(header: &Header, section: &[u8]) -> Result<(), ReadError> {
    let total = header.fields.bitmap_size;
    if total == 0 {
        return Ok(());
    }
    let own = header.record_layout;
    let size_as = |layout: RecordLayout, record: &[u8]| {
        u64::from(
            header
                .order
                .u32(record, layout.offset(RecordField::BitmapSize)),
        )
    };
    let records = section.chunks_exact(own.size);
    if records
        .clone()
        .map(|record| size_as(own, record))
        .sum::<u64>()
        >= total
    {
        return Ok(());
    }
    let with_bitmaps = Layout::ALL.into_iter().filter(|layout| layout.bitmaps);
    for other in with_bitmaps.map(|layout| RecordLayout::new(layout, header.pointer_size)) {
        for (index, record) in records.clone().enumerate() {
            let (field, delta) = (RecordField::BitmapPointer, header.fields.bitmap_delta);
            let start = header.section_offset(record, index * own.size, field, delta);
            let room = total.saturating_sub(start);
            if size_as(own, record) == 0 && (1..=room).contains(&size_as(other, record)) {
                return Err(foreign_record(header, index));
            }
        }
    }
    Ok(())
}

fn other_sizes(header: &Header) -> impl Iterator<Item = RecordLayout> {
    let layouts = Layout::ALL.into_iter();
    layouts
        .map(|layout| RecordLayout::new(layout, header.pointer_size))
        .filter(|other| other.size != header.record_layout.size)
}

/// Whether a record at `position` would point to room for `count` counters.
fn points_to_counters(header: &Header, section: &[u8], position: usize, count: u32) -> bool {
    let size = header.counter_size() as u64;
    header
        .counters_offset(section, position)
        .is_some_and(|offset| {
            offset.div_ceil(size).saturating_add(count.into()) <= header.fields.counter_count
        })
}

/// Whether the record at `position` has valid counters when read in `layout`.
fn has_counters_as(layout: RecordLayout, header: &Header, section: &[u8], position: usize) -> bool {
    let field = position + layout.offset(RecordField::CounterCount);
    field < section.len() && {
        let count = header.order.u32(section, field);
        count > 0 && points_to_counters(header, section, position, count)
    }
}

fn foreign_record(header: &Header, index: usize) -> ReadError {
    let version = header.layout.version;
    two_releases(format!(
        "record {index} has another layout than the header's raw version {version}"
    ))
}

#[cold]
fn two_releases(evidence: String) -> ReadError {
    let cause = format!(
        "objects from two LLVM releases were linked into the program ({evidence}); build them all with one release"
    );
    ReadError::malformed(RECORDS, cause)
}
