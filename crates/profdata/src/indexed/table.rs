//! Builds the function table of an indexed profile, or reuses that of an earlier one.

use std::sync::Arc;

use super::names::VerifiedNames;
use crate::ReadError;
use crate::profile::{FunctionTable, Record, Span};
use crate::program_cache::{CachedProgram, ProgramCache};

/// A cached program, which is found by its number of names alone. Few are kept, because sparse
/// profiles seldom repeat a table.
struct IndexedProgram(Arc<FunctionTable>);

impl CachedProgram for IndexedProgram {}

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
    /// Starts the table of a file that claims `name_count` names in `size` bytes.
    pub fn new(cache: &ProgramCache, name_count: u64, size: usize) -> Self {
        let cached = cache.lock().find::<IndexedProgram>(name_count, |_| true);
        let mut builder = Self {
            name_count,
            size,
            known: cached.map(|program| program.0.clone()),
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
    pub fn finish(
        mut self,
        cache: &ProgramCache,
        names: &VerifiedNames,
    ) -> Result<(Arc<FunctionTable>, bool), ReadError> {
        match &self.known {
            Some(known) if known.records.len() == self.matched => return Ok((known.clone(), true)),
            Some(_) => self.diverge(),
            None => {}
        }
        names.verify(&self.own)?;
        let table = Arc::new(self.own);
        cache
            .lock()
            .replace(self.name_count, Arc::new(IndexedProgram(table.clone())));
        Ok((table, false))
    }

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
                self.matched += 1;
                return;
            }
            Some(_) => self.diverge(),
            None => {}
        }
        self.own.records.push(record);
    }

    /// Stops following the known table, and copies the part that agreed.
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
