//! Reads indexed profiles of every version.

use std::hash::BuildHasher;
use std::sync::{Arc, RwLock};

use foldhash::HashSet;
use foldhash::quality::RandomState;

use super::header::{Header, Layout, Section};
use crate::bytes::{ByteOrder, Cursor, WORD};
use crate::kind::MEMPROF_UNSUPPORTED;
use crate::limits::Allowance;
use crate::profile::{FunctionTable, Record, SiteSpan, Span};
use crate::sections::{
    BINARY_IDS, VTABLE_NAMES, read_binary_ids, read_value_block, read_vtable_names,
};
use crate::{Format, FunctionHash, NameHash, Profile, ProfileKind, ReadError, Trace};

const SUMMARY: &str = "summary";
const TABLE: &str = "hash table";
const RECORDS: &str = "function records";
const TRACES: &str = "temporal traces";

pub(crate) fn read(bytes: &[u8], checked_names: &CheckedNames) -> Result<Profile, ReadError> {
    let mut cursor = Cursor::new(bytes, ByteOrder::Little);
    let header = Header::read(&mut cursor)?;
    let (layout, kind) = (header.layout, header.kind);
    if header.offset(Section::MemProf) != 0 {
        return Err(ReadError::Unsupported(MEMPROF_UNSUPPORTED.into()));
    }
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
    let buckets = cursor.piece(buckets_size, RECORDS)?;
    let table = read_table(&mut cursor, buckets, layout, &mut profile)?;
    checked_names.check(&table)?;
    let mut allowance = Allowance::for_file(bytes);
    allowance.spend(
        table
            .records
            .iter()
            .map(|record| u64::from(record.name.len))
            .sum(),
    )?;
    profile.table = Arc::new(table);

    let mut end = cursor.position();
    if layout.has(Section::BinaryIds) {
        let mut section = cursor.at(header.offset(Section::BinaryIds), BINARY_IDS)?;
        let size = section.word(BINARY_IDS)?;
        profile.binary_ids = read_binary_ids(&mut section, size)?;
        end = end.max(section.position());
    }
    if layout.has(Section::VTableNames) {
        let mut section = cursor.at(header.offset(Section::VTableNames), VTABLE_NAMES)?;
        let size = section.word(VTABLE_NAMES)?;
        profile.vtable_names =
            read_vtable_names(section.padded(size, VTABLE_NAMES)?, &mut allowance)?;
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
    profile: &mut Profile,
) -> Result<FunctionTable, ReadError> {
    let (bucket_count, name_count) = (cursor.word(TABLE)?, cursor.word(TABLE)?);
    let offsets = cursor.array(bucket_count, WORD, TABLE)?;
    // A name takes at least five words, which bounds what the claimed count can reserve.
    let size = buckets.rest().len();
    let records = Vec::with_capacity(name_count.min((size / (5 * WORD)) as u64) as usize);
    let mut table = FunctionTable {
        records,
        names: Vec::with_capacity(size),
    };
    let mut names_found = 0;
    for offset in cursor.order.words(offsets).filter(|&offset| offset != 0) {
        if offset != buckets.position() as u64 {
            let cause = format!(
                "it puts a bucket at offset {offset}, but the next is at {}",
                buckets.position()
            );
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
fn read_item(
    buckets: &mut Cursor,
    layout: Layout,
    table: &mut FunctionTable,
    profile: &mut Profile,
) -> Result<(), ReadError> {
    let name_hash = NameHash(buckets.word(RECORDS)?);
    let (name_size, data_size) = (buckets.word(RECORDS)?, buckets.word(RECORDS)?);
    let name = Span::append(&mut table.names, buckets.take(name_size, RECORDS)?);
    let mut data = buckets.piece(data_size, RECORDS)?;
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
        profile
            .counters
            .extend(data.order.words(data.array(counter_count, WORD, RECORDS)?));
        if layout.bitmaps {
            let size = data.word(RECORDS)?;
            let words = data.order.words(data.array(size, WORD, RECORDS)?);
            profile.bitmaps.extend(words.map(|word| word as u8));
        }
        let mut sites = SiteSpan {
            start: profile.sites.len() as u32,
            counts: [0; 3],
        };
        if layout.value_blocks {
            sites.counts = read_value_block(&mut data, &mut profile.sites)?;
        }
        let counters = Span::between(first_counter, profile.counters.len());
        let bitmap = Span::between(first_byte, profile.bitmaps.len());
        table.records.push(Record {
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

/// Fingerprints of the names whose stored hash was found right. MD5 costs more than all the rest
/// of reading, and the inputs of a merge mostly have the same names.
#[derive(Default)]
pub(crate) struct CheckedNames {
    fingerprinter: RandomState,
    checked: RwLock<HashSet<u64>>,
}

impl CheckedNames {
    fn check(&self, table: &FunctionTable) -> Result<(), ReadError> {
        const UNPOISONED: &str = "no holder of this lock panics";
        let checked = self.checked.read().expect(UNPOISONED);
        let unchecked: Vec<_> = (table.records.chunk_by(|a, b| a.name == b.name))
            .map(|of_name| &of_name[0])
            .map(|record| {
                (
                    record,
                    self.fingerprinter
                        .hash_one((record.name_hash, table.name(record))),
                )
            })
            .filter(|(_, fingerprint)| !checked.contains(fingerprint))
            .collect();
        drop(checked);
        for (record, _) in &unchecked {
            let name = table.name(record);
            if NameHash::of(name) != record.name_hash {
                let cause = format!(
                    "the name {:?} does not match its stored hash",
                    String::from_utf8_lossy(name)
                );
                return Err(ReadError::malformed(RECORDS, cause));
            }
        }
        if !unchecked.is_empty() {
            self.checked
                .write()
                .expect(UNPOISONED)
                .extend(unchecked.iter().map(|&(_, fingerprint)| fingerprint));
        }
        Ok(())
    }
}
