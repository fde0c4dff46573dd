//! Recognises further indexed profiles of a program, so that they share one table, and checks
//! each name against its stored hash only once.

use std::collections::VecDeque;
use std::hash::BuildHasher;
use std::sync::{Arc, Mutex, RwLock};

use foldhash::fast::RandomState;

use crate::name_map::NameMap;
use crate::profile::{FunctionTable, Record, Span};
use crate::sections::RECORDS;
use crate::{NameHash, ReadError};

const KEPT: usize = 8;
const UNPOISONED: &str = "no holder of this lock panics";

#[derive(Default)]
pub(crate) struct Programs {
    /// The latest tables, each with its number of names, by which it is found.
    recent: Mutex<VecDeque<(u64, Arc<FunctionTable>)>>,
    /// A fingerprint of each name whose hash was found right. MD5 costs more than all the rest of
    /// reading, and even different programs have many names in common.
    checked: RwLock<NameMap<u64>>,
    fingerprinter: RandomState,
}

impl Programs {
    /// Starts the table of a file that claims `name_count` names in `size` bytes.
    pub(super) fn begin(&self, name_count: u64, size: usize) -> TableBuilder {
        let recent = self.recent.lock().expect(UNPOISONED);
        let known = recent
            .iter()
            .find(|&&(count, _)| count == name_count)
            .map(|(_, table)| table.clone());
        let mut builder = TableBuilder {
            name_count,
            size,
            known,
            matched: 0,
            name: Span::default(),
            own: FunctionTable::default(),
        };
        if builder.known.is_none() {
            builder.diverge();
        }
        builder
    }

    /// The finished table, and whether an earlier file had the same.
    pub(super) fn finish(
        &self,
        mut builder: TableBuilder,
    ) -> Result<(Arc<FunctionTable>, bool), ReadError> {
        match &builder.known {
            Some(known) if known.records.len() == builder.matched => {
                return Ok((known.clone(), true));
            }
            Some(_) => builder.diverge(),
            None => {}
        }
        self.check_names(&builder.own)?;
        let table = Arc::new(builder.own);
        let mut recent = self.recent.lock().expect(UNPOISONED);
        recent.retain(|&(count, _)| count != builder.name_count);
        recent.push_front((builder.name_count, table.clone()));
        recent.truncate(KEPT);
        Ok((table, false))
    }

    fn check_names(&self, table: &FunctionTable) -> Result<(), ReadError> {
        let mut unchecked = Vec::new();
        let checked = self.checked.read().expect(UNPOISONED);
        for of_name in table.records.chunk_by(|a, b| a.name == b.name) {
            let fingerprint = self.fingerprinter.hash_one(table.name(&of_name[0]));
            if checked.get(&of_name[0].name_hash) != Some(&fingerprint) {
                unchecked.push((&of_name[0], fingerprint));
            }
        }
        drop(checked);
        if let Some((record, _)) = unchecked
            .iter()
            .find(|(record, _)| NameHash::of(table.name(record)) != record.name_hash)
        {
            let name = String::from_utf8_lossy(table.name(record));
            return Err(ReadError::malformed(
                RECORDS,
                format!("the name {name:?} does not match its stored hash"),
            ));
        }
        if !unchecked.is_empty() {
            let fingerprints = unchecked
                .iter()
                .map(|&(record, fingerprint)| (record.name_hash, fingerprint));
            self.checked.write().expect(UNPOISONED).extend(fingerprints);
        }
        Ok(())
    }
}

/// Follows a known table for as long as the file agrees with it, and builds its own from there.
pub(super) struct TableBuilder {
    name_count: u64,
    size: usize,
    known: Option<Arc<FunctionTable>>,
    /// How many of the known records the file has had.
    matched: usize,
    /// The latest name.
    name: Span,
    own: FunctionTable,
}

impl TableBuilder {
    #[inline(always)]
    pub fn push_name(&mut self, name: &[u8]) -> Span {
        let start = self.name.range().end;
        let span = Span::between(start, start + name.len());
        if self
            .known
            .as_ref()
            .is_some_and(|known| known.names.get(span.range()) != Some(name))
        {
            self.diverge();
        }
        if self.known.is_none() {
            self.own.names.extend_from_slice(name);
        }
        self.name = span;
        span
    }

    #[inline(always)]
    pub fn push_record(&mut self, record: Record) {
        match &self.known {
            Some(known) if known.records.get(self.matched) == Some(&record) => {
                return self.matched += 1;
            }
            Some(_) => self.diverge(),
            None => {}
        }
        self.own.records.push(record);
    }

    #[cold]
    fn diverge(&mut self) {
        // A name takes at least five words, which bounds what the claimed count can reserve.
        self.own
            .records
            .reserve(self.name_count.min(self.size as u64 / 40) as usize);
        self.own.names.reserve(self.size);
        if let Some(known) = self.known.take() {
            self.own
                .records
                .extend_from_slice(&known.records[..self.matched]);
            self.own
                .names
                .extend_from_slice(&known.names[..self.name.range().end]);
        }
    }
}
