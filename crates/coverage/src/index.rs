//! Relates many small sets of counts to the sources, each at the cost of the functions that it ran.

use std::path::Path;

use foldhash::{HashMap, HashSet};
use instrlower_profdata::{FunctionHash, NameHash};

use crate::Position;
use crate::evaluate::Evaluated;
use crate::mapping::{Holders, Mapping, Record};
use crate::view::{LineCounter, span};

/// The functions of a [`Mapping`], for questions about each of many tests.
///
/// [`Mapping::coverage`] takes time for every function. This takes it only for those that a test ran.
pub struct Index<'a> {
    pub(crate) mapping: &'a Mapping,
    holders: Holders<'a>,
    /// The records that have code.
    by_identity: HashMap<(NameHash, FunctionHash), Vec<FunctionId>>,
    /// The records that a report would not drop for a better one.
    pub(crate) shown: Vec<FunctionId>,
}

/// One version of one instantiation of a function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FunctionId(u32);

/// Where a function is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Definition<'a> {
    /// As in [`File::path`](crate::File::path).
    pub path: &'a Path,
    /// For clang, where its body or its first initialiser begins. For rustc, its signature.
    pub start: Position,
    /// Where its last region ends.
    pub end: Position,
}

impl<'a> Index<'a> {
    /// Takes time in proportion to the mapping.
    pub fn new(mapping: &'a Mapping) -> Self {
        let all = || (mapping.records.iter()).zip((0..).map(FunctionId));
        let place = |record: &Record| (record.name, mapping.files(record)[0]);
        let mut by_identity = HashMap::<_, Vec<_>>::default();
        let mut used = HashSet::default();
        for (record, id) in all().filter(|(record, _)| !mapping.is_unused(record)) {
            (by_identity.entry((record.name, record.hash)).or_default()).push(id);
            used.insert(place(record));
        }
        let is_shown = |record| !mapping.is_unused(record) || !used.contains(&place(record));
        Self {
            mapping,
            holders: Holders::new(mapping),
            by_identity,
            shown: Vec::from_iter(all().filter_map(|(it, id)| is_shown(it).then_some(id))),
        }
    }

    /// Every function, whether or not it has run.
    pub fn functions(&self) -> impl Iterator<Item = FunctionId> {
        self.shown.iter().copied()
    }

    /// The function that one record of a run belongs to, and the record's part of that function's counters.
    /// The parts of one function add up with wrapping.
    ///
    /// `binary` is the number of the one that ran. If that is not known, functions that share a name and a
    /// hash cannot be told apart, and give `None`.
    pub fn find(
        &self,
        binary: Option<usize>,
        name: NameHash,
        hash: FunctionHash,
        counters: &[u64],
    ) -> Option<(FunctionId, Vec<u64>)> {
        let (tables, layout) = (&self.mapping.tables, hash);
        let owner = tables.owner(name);
        let (name, hash) = owner.unwrap_or((name, hash));
        let is_held = |id: &&FunctionId| {
            binary.is_some_and(|it| self.binaries(**id).binary_search(&(it as u32)).is_ok())
        };
        let found = match &self.by_identity.get(&(name, hash))?[..] {
            [only] if binary.is_some() || name != NameHash::of(b"main") => only,
            several => several.iter().find(is_held)?,
        };
        let (record, body) = (self.record(*found), self.mapping.body(self.record(*found)));
        if owner.is_none() {
            let has_enough = counters.len() >= body.counters as usize;
            return has_enough.then(|| (*found, tables.with_own(record, body, counters)));
        }
        let mut joined = tables.with_own(record, body, &[]);
        tables.add_pieces(record, body, layout, counters, &mut joined);
        Some((*found, joined))
    }

    /// As in [`Function::name`](crate::Function::name).
    pub fn name(&self, function: FunctionId) -> String {
        self.mapping.name(self.record(function))
    }

    /// Whether it was built with the plugin's option `precise`.
    pub fn is_precise(&self, function: FunctionId) -> bool {
        self.mapping.tables.has_any(self.record(function))
    }

    /// Its place.
    pub fn definition(&self, function: FunctionId) -> Definition<'a> {
        let record = self.record(function);
        let (start, end) = span(self.mapping.body(record));
        let path = self.mapping.source(self.mapping.files(record)[0]);
        Definition { path, start, end }
    }

    /// The numbers of the binaries that have it, ascending.
    pub fn binaries(&self, function: FunctionId) -> &[u32] {
        self.holders.of(function.0 as usize)
    }

    /// How often it was called, by the sum of the counters that [`Index::find`] gave it.
    pub fn calls(&self, function: FunctionId, counters: &[u64]) -> u64 {
        Evaluated::of(self.mapping, self.record(function), Some(counters)).calls()
    }

    /// Prepares to count the lines that `is_wanted`. That is asked about stretches of a file, each from
    /// a first line to a last.
    pub fn line_counter(&self, is_wanted: impl FnMut(&Path, u32, u32) -> bool) -> LineCounter<'_> {
        LineCounter::new(self, is_wanted)
    }

    pub(crate) fn record(&self, function: FunctionId) -> &'a Record {
        &self.mapping.records[function.0 as usize]
    }
}
