//! Reads indexed profiles of every version.

use super::header::{Header, Layout, Section};
use super::names::VerifiedNames;
use super::table::TableBuilder;
use crate::active::active_records;
use crate::bytes::{ByteOrder, Cursor, WORD};
use crate::limits::MemoryBudget;
use crate::profile::{Record, SiteSpan, Span};
use crate::program_cache::ProgramCache;
use crate::sections::{
    BINARY_IDS, RECORDS, VTABLE_NAMES, read_binary_ids, read_value_block, read_vtable_names,
};
use crate::{Format, FunctionHash, NameHash, Profile, ProfileKind, ReadError, Trace, memprof};

const SUMMARY: &str = "summary";
const TABLE: &str = "hash table";
/// What ends nearly every name's data.
const EMPTY_VALUE_BLOCK: [u8; WORD] = [8, 0, 0, 0, 0, 0, 0, 0];
const TRACES: &str = "temporal traces";

pub(crate) fn read(
    bytes: &[u8],
    programs: &ProgramCache,
    names: &VerifiedNames,
) -> Result<Profile, ReadError> {
    let mut cursor = Cursor::new(bytes, ByteOrder::Little);
    let header = Header::read(&mut cursor)?;
    let (layout, kind) = (header.layout, header.kind);
    if layout.summary {
        skip_summary(&mut cursor)?;
        if kind.contains(ProfileKind::CONTEXT_SENSITIVE) {
            skip_summary(&mut cursor)?;
        }
    }

    let mut profile = Profile {
        format: Format::Indexed(layout.version),
        kind,
        ..Profile::default()
    };
    let Some(buckets_size) = header
        .offset(Section::Table)
        .checked_sub(cursor.position() as u64)
    else {
        return Err(ReadError::malformed(
            TABLE,
            "it overlaps the header or the summary",
        ));
    };
    let buckets = cursor.subcursor(buckets_size, RECORDS)?;
    let table = read_table(&mut cursor, buckets, layout, programs, &mut profile)?;
    let (table, is_shared) = table.finish(programs, names)?;
    profile.table = table;
    // Only a program's later runs are merged by their active records.
    if is_shared {
        profile.active = Some(active_records(&profile));
    }
    // Records may share a name, and the merge gives each its own.
    let mut budget = MemoryBudget::for_file(bytes);
    budget.spend(
        profile
            .table
            .records
            .iter()
            .map(|record| u64::from(record.name.len))
            .sum(),
    )?;

    let mut end = cursor.position();
    if kind.contains(ProfileKind::MEMPROF) {
        let offset = header.offset(Section::MemProf);
        let (heap, heap_end) = memprof::indexed::read(&cursor, offset, &mut budget)?;
        profile.heap = Some(Box::new(heap));
        end = end.max(heap_end);
    }
    if layout.has(Section::BinaryIds) {
        let mut section = cursor.at(header.offset(Section::BinaryIds), BINARY_IDS)?;
        let size = section.word(BINARY_IDS)?;
        profile.binary_ids = read_binary_ids(&mut section, size)?;
        end = end.max(section.position());
    }
    if layout.has(Section::VTableNames) {
        let mut section = cursor.at(header.offset(Section::VTableNames), VTABLE_NAMES)?;
        let size = section.word(VTABLE_NAMES)?;
        profile.vtable_names = read_vtable_names(section.padded(size, VTABLE_NAMES)?, &mut budget)?;
        end = end.max(section.position());
    }
    if layout.has(Section::Traces) && kind.contains(ProfileKind::TEMPORAL_PROFILE) {
        let mut section = cursor.at(header.offset(Section::Traces), TRACES)?;
        read_traces(&mut section, &mut profile)?;
        end = end.max(section.position());
    }
    if bytes[end..].iter().any(|&byte| byte != 0) {
        let cause = format!(
            "{} bytes follow the last section; indexed profiles cannot be concatenated",
            bytes.len() - end
        );
        return Err(ReadError::malformed("end of the file", cause));
    }
    Ok(profile)
}

/// A summary follows from the counters, so it is worked out again rather than carried.
fn skip_summary(cursor: &mut Cursor) -> Result<(), ReadError> {
    let (fields, cutoffs) = (cursor.word(SUMMARY)?, cursor.word(SUMMARY)?);
    cursor.array(fields, WORD, SUMMARY)?;
    cursor.array(cutoffs, 3 * WORD, SUMMARY)?;
    Ok(())
}

fn read_table(
    cursor: &mut Cursor,
    mut buckets: Cursor,
    layout: Layout,
    programs: &ProgramCache,
    profile: &mut Profile,
) -> Result<TableBuilder, ReadError> {
    let (bucket_count, name_count) = (cursor.word(TABLE)?, cursor.word(TABLE)?);
    let offsets = cursor.array(bucket_count, WORD, TABLE)?;
    let mut table = TableBuilder::new(programs, name_count, buckets.rest().len());
    let mut names_found = 0;
    // Already so, but as a constant it lets the compiler drop the big-endian paths from this loop.
    buckets.order = ByteOrder::Little;
    for offset in ByteOrder::Little
        .words(offsets)
        .filter(|&offset| offset != 0)
    {
        if offset != buckets.position() as u64 {
            let next = buckets.position();
            let cause = format!("it puts a bucket at offset {offset}, but the next is at {next}");
            return Err(ReadError::malformed(TABLE, cause));
        }
        for _ in 0..buckets.u16(RECORDS)? {
            read_item(&mut buckets, layout, &mut table, profile)?;
            names_found += 1;
        }
    }
    if names_found != name_count {
        return Err(ReadError::malformed(
            TABLE,
            format!("wanted {name_count} names, found {names_found}"),
        ));
    }
    Ok(table)
}

/// Reads one name and its records.
#[inline(always)]
fn read_item(
    buckets: &mut Cursor,
    layout: Layout,
    table: &mut TableBuilder,
    profile: &mut Profile,
) -> Result<(), ReadError> {
    let name_hash = NameHash(buckets.word(RECORDS)?);
    let (name_size, data_size) = (buckets.word(RECORDS)?, buckets.word(RECORDS)?);
    let name = table.push_name(buckets.take(name_size, RECORDS)?);
    let mut data = buckets.subcursor(data_size, RECORDS)?;
    loop {
        let offset = data.position();
        let hash = FunctionHash(data.word(RECORDS)?);
        let counter_count = if layout.counter_counts {
            data.word(RECORDS)?
        } else {
            (data.rest().len() / WORD) as u64
        };
        if counter_count == 0 {
            return Err(ReadError::malformed(
                RECORDS,
                format!("the record at offset {offset} has no counters"),
            ));
        }
        let (first_counter, first_byte) = (profile.counters.len(), profile.bitmaps.len());
        // Most functions have too few counters for a bulk copy to pay.
        for count in ByteOrder::Little.words(data.array(counter_count, WORD, RECORDS)?) {
            profile.counters.push(count);
        }
        if layout.bitmaps {
            let size = data.word(RECORDS)?;
            for word in ByteOrder::Little.words(data.array(size, WORD, RECORDS)?) {
                profile.bitmaps.push(word as u8);
            }
        }
        let mut sites = SiteSpan {
            start: profile.sites.len() as u32,
            counts: [0; 3],
        };
        if layout.value_blocks && data.rest() == EMPTY_VALUE_BLOCK {
            data.word(RECORDS)?;
        } else if layout.value_blocks {
            let mut block = data.clone();
            sites.counts = read_value_block(&mut block, &mut profile.sites)?;
            data.take((block.position() - data.position()) as u64, RECORDS)?;
        }
        let counters = Span::between(first_counter, profile.counters.len());
        let bitmap = Span::between(first_byte, profile.bitmaps.len());
        table.push_record(Record {
            name_hash,
            hash,
            name,
            counters,
            bitmap,
            sites,
        });
        if data.rest().is_empty() {
            return Ok(());
        }
    }
}

fn read_traces(cursor: &mut Cursor, profile: &mut Profile) -> Result<(), ReadError> {
    let count = cursor.word(TRACES)?;
    profile.traces_seen = cursor.word(TRACES)?;
    for _ in 0..count {
        let (weight, length) = (cursor.word(TRACES)?, cursor.word(TRACES)?);
        let names = cursor.order.words(cursor.array(length, WORD, TRACES)?);
        profile.traces.push(Trace {
            weight,
            functions: names.map(NameHash).collect(),
        });
    }
    Ok(())
}
