//! Recognises further runs of a program, so that its names are unpacked and hashed only once.
//!
//! A run reuses a table only if its names section is the same byte for byte and every record
//! decodes to the same thing, so a remembered program never changes a result. Usually the bytes
//! of the records prove that. Up to version 7 all their pointers move, and they must be decoded.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, OnceLock};

use foldhash::{HashMap, HashMapExt};

use super::header::Header;
use super::records;
use crate::bytes::WORD;
use crate::limits::Allowance;
use crate::profile::{FunctionTable, Record, Site, Span};
use crate::sections::{RECORDS, name_spans, unpack_names};
use crate::{NameHash, ReadError};

pub(super) const NAMES: &str = "names";

/// The most recent few programs are always kept, and more of them while they are small.
const ALWAYS_KEPT: usize = 8;
const MOST_KEPT: usize = 256;
const FUNCTIONS_KEPT: u64 = 250_000;

#[derive(Default)]
pub(crate) struct Programs {
    /// The most recently used comes first.
    recent: Mutex<VecDeque<Arc<Program>>>,
}

struct Program {
    names_section: Vec<u8>,
    record_count: u64,
    /// Set by the first thread to need it, while others wait. `None` if that thread's file was bad.
    unpacked: OnceLock<Option<Unpacked>>,
}

struct Unpacked {
    /// A header and a section of records that decode to the table, kept once a second run has come.
    specimen: OnceLock<(Header, Vec<u8>)>,
    table: Arc<FunctionTable>,
    /// What it took from its file's allowance.
    cost: u64,
}

impl Unpacked {
    /// Whether these records, which are as many as ours, decode to our table.
    fn fits(&self, header: &Header, records: &[u8]) -> Result<bool, ReadError> {
        if let Some((known_header, known_records)) = self.specimen.get()
            && header == known_header
            && records::equal_but_for_relocations(header.record_layout, known_records, records)
        {
            return Ok(true);
        }
        let fits = records::decode(header, records, |index, record| {
            let known = &self.table.records[index];
            *known
                == Record {
                    name: known.name,
                    ..record
                }
        })?;
        if fits {
            self.specimen
                .get_or_init(|| (header.clone(), records.to_vec()));
        }
        Ok(fits)
    }
}

impl Programs {
    pub(super) fn table(
        &self,
        header: &Header,
        records: &[u8],
        names: &[u8],
        allowance: &mut Allowance,
    ) -> Result<Arc<FunctionTable>, ReadError> {
        let mut rejected = Vec::new();
        loop {
            let program = self.candidate(header, names, &rejected);
            let mut own = None;
            let known = program.unpacked.get_or_init(|| {
                let before = *allowance;
                let table = own.insert(unpack(header, records, names, allowance).map(Arc::new));
                Some(Unpacked {
                    table: table.as_ref().ok()?.clone(),
                    specimen: OnceLock::new(),
                    cost: allowance.spent_since(before),
                })
            });
            if let Some(table) = own {
                return table;
            }
            if let Some(known) = known
                && known.fits(header, records)?
            {
                allowance.spend(known.cost)?;
                return Ok(known.table.clone());
            }
            rejected.push(program);
        }
    }

    /// A program with these names that has not been rejected, newly listed if need be.
    fn candidate(&self, header: &Header, names: &[u8], rejected: &[Arc<Program>]) -> Arc<Program> {
        let mut recent = self.recent.lock().expect("no holder of this lock panics");
        let found = recent.iter().position(|program| {
            program.record_count == header.fields.record_count
                && !rejected.iter().any(|other| Arc::ptr_eq(other, program))
                && program.names_section == names
        });
        let program = found
            .and_then(|index| recent.remove(index))
            .unwrap_or_else(|| {
                Arc::new(Program {
                    names_section: names.to_vec(),
                    record_count: header.fields.record_count,
                    unpacked: OnceLock::new(),
                })
            });
        recent.push_front(program.clone());
        if found.is_none() {
            let mut functions = 0;
            let fitting = recent.iter().take_while(|program| {
                functions += program.record_count;
                functions <= FUNCTIONS_KEPT
            });
            let kept = fitting.count().clamp(ALWAYS_KEPT, MOST_KEPT);
            recent.truncate(kept);
        }
        program
    }
}

fn unpack(
    header: &Header,
    section: &[u8],
    names: &[u8],
    allowance: &mut Allowance,
) -> Result<FunctionTable, ReadError> {
    let mut records = Vec::with_capacity(header.fields.record_count as usize);
    records::decode(header, section, |_, record| {
        records.push(record);
        true
    })?;
    let names = unpack_names(names, NAMES, allowance)?;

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
        allowance.spend(
            u64::from(record.name.len)
                + u64::from(record.counters.len) * WORD as u64
                + u64::from(record.bitmap.len)
                + u64::from(record.sites.all().len) * size_of::<Site>() as u64,
        )?;
    }
    Ok(FunctionTable::new(records, names))
}
