//! Builds the function table of a raw profile, or reuses that of an earlier run of its program.
//!
//! A table is reused only if the names section is the same byte for byte and every record decodes
//! to the same thing, so the cache never changes a result. From version 8, comparing the records'
//! bytes proves that. Before, their pointers are absolute and move, so they must be decoded.

use std::sync::{Arc, OnceLock};

use foldhash::{HashMap, HashMapExt};

use super::header::Header;
use super::records;
use crate::bytes::WORD;
use crate::limits::MemoryBudget;
use crate::profile::{FunctionTable, Record, Site, Span};
use crate::program_cache::{CachedProgram, ProgramCache};
use crate::sections::{NAMES, RECORDS, decode_names, name_spans};
use crate::{NameHash, ReadError};

/// A cached program. It is entered before it is decoded, so that only one thread decodes it.
struct RawProgram {
    names_section: Vec<u8>,
    /// Set by the first thread to need it, while others wait. `None` if that thread's file was bad.
    decoded: OnceLock<Option<Decoded>>,
}

impl CachedProgram for RawProgram {
    /// A test suite may take turns at many small programs.
    const MOST_KEPT: usize = 256;
}

struct Decoded {
    table: Arc<FunctionTable>,
    /// A header and records that are known to decode to the table, kept from the second run on.
    reference_run: OnceLock<(Header, Vec<u8>)>,
    /// What decoding took from its file's budget.
    cost: u64,
}

impl Decoded {
    /// Whether these records, which are as many as the table's, decode to the table.
    fn matches(&self, header: &Header, section: &[u8]) -> Result<bool, ReadError> {
        if let Some((known_header, known_section)) = self.reference_run.get()
            && header == known_header
            && records::equal_but_for_relocations(header.record_layout, known_section, section)
        {
            return Ok(true);
        }
        let matches = records::decode(header, section, |index, record| {
            let known = &self.table.records[index];
            *known
                == Record {
                    name: known.name,
                    ..record
                }
        })?;
        if matches {
            self.reference_run
                .get_or_init(|| (header.clone(), section.to_vec()));
        }
        Ok(matches)
    }
}

/// The table for these sections of records and names.
pub(super) fn find_or_decode(
    cache: &ProgramCache,
    header: &Header,
    records: &[u8],
    names: &[u8],
    budget: &mut MemoryBudget,
) -> Result<Arc<FunctionTable>, ReadError> {
    let mut rejected = Vec::new();
    loop {
        let program = candidate(cache, header.fields.record_count, names, &rejected);
        let mut decoded_here = None;
        let known = program.decoded.get_or_init(|| {
            let before = *budget;
            let table = decoded_here.insert(decode(header, records, names, budget).map(Arc::new));
            Some(Decoded {
                table: table.as_ref().ok()?.clone(),
                reference_run: OnceLock::new(),
                cost: budget.spent_since(before),
            })
        });
        if let Some(table) = decoded_here {
            return table;
        }
        if let Some(known) = known
            && known.matches(header, records)?
        {
            budget.spend(known.cost)?;
            return Ok(known.table.clone());
        }
        rejected.push(program);
    }
}

/// A program with these names that has not been rejected, newly cached if there is none.
fn candidate(
    cache: &ProgramCache,
    record_count: u64,
    names: &[u8],
    rejected: &[Arc<RawProgram>],
) -> Arc<RawProgram> {
    let is_candidate = |program: &RawProgram| {
        !rejected.iter().any(|other| std::ptr::eq(&**other, program))
            && program.names_section == names
    };
    let mut entries = cache.lock();
    entries.find(record_count, is_candidate).unwrap_or_else(|| {
        let program = Arc::new(RawProgram {
            names_section: names.to_vec(),
            decoded: OnceLock::new(),
        });
        entries.insert(record_count, program.clone());
        program
    })
}

fn decode(
    header: &Header,
    section: &[u8],
    names: &[u8],
    budget: &mut MemoryBudget,
) -> Result<FunctionTable, ReadError> {
    let mut records = Vec::with_capacity(header.fields.record_count as usize);
    records::decode(header, section, |_, record| {
        records.push(record);
        true
    })?;
    let names = decode_names(names, NAMES, budget)?;

    // Records find their names by hash. Names that no record wants belong to functions that
    // were never emitted.
    let mut wanted = HashMap::with_capacity(records.len());
    wanted.extend(
        records
            .iter()
            .map(|record| (record.name_hash, Span::default())),
    );
    for name in name_spans(&names) {
        if let Some(span) = wanted.get_mut(&NameHash::of(&names[name.range()])) {
            *span = name;
        }
    }
    for (index, record) in records.iter_mut().enumerate() {
        record.name = wanted[&record.name_hash];
        if record.name.len == 0 {
            let cause = format!(
                "no name has the hash of record {index}, {:#018x}",
                record.name_hash.0
            );
            return Err(ReadError::malformed(RECORDS, cause));
        }
        // Records may share names, counters and bitmaps, and the merge gives each its own.
        budget.spend(
            u64::from(record.name.len)
                + u64::from(record.counters.len) * WORD as u64
                + u64::from(record.bitmap.len)
                + u64::from(record.sites.all().len) * size_of::<Site>() as u64,
        )?;
    }
    Ok(FunctionTable::new(records, names))
}
