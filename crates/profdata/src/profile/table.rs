//! The function table: what all runs of a program have in common.

use std::ops::Range;
use std::sync::OnceLock;

use super::plan::MergePlans;
use super::provenance::HashStyle;
use super::values::{FunctionHash, NameHash, Site, ValueKind};

/// A range in one of a profile's flat arrays.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Span {
    pub start: u32,
    pub len: u32,
}

impl Span {
    /// The readers' and the merger's size limits keep every array below 2^32 items.
    pub fn between(start: usize, end: usize) -> Self {
        let (start, len) = (start as u32, (end - start) as u32);
        Self { start, len }
    }

    pub fn append<T: Clone>(array: &mut Vec<T>, items: &[T]) -> Self {
        array.extend_from_slice(items);
        Self::between(array.len() - items.len(), array.len())
    }

    pub fn range(self) -> Range<usize> {
        self.start as usize..self.start as usize + self.len as usize
    }
}

/// Where a function's value sites lie: those of each kind follow one another.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct SiteSpan {
    pub start: u32,
    pub counts: [u32; 3],
}

impl SiteSpan {
    /// Moves one function's sites, given by kind, to the end of `sites`.
    pub fn append(sites: &mut Vec<Site>, by_kind: [Vec<Site>; 3]) -> Self {
        let start = sites.len() as u32;
        let counts = by_kind.map(|of_kind| {
            let count = of_kind.len() as u32;
            sites.extend(of_kind);
            count
        });
        Self { start, counts }
    }

    pub fn all(self) -> Span {
        Span {
            start: self.start,
            len: self.counts.iter().sum(),
        }
    }

    pub fn of(self, kind: ValueKind) -> Span {
        let before: u32 = self.counts[..kind as usize].iter().sum();
        Span {
            start: self.start + before,
            len: self.counts[kind as usize],
        }
    }
}

/// One function's identity, and where its data lies. It has at least one counter.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Record {
    pub name_hash: NameHash,
    pub hash: FunctionHash,
    pub name: Span,
    pub counters: Span,
    pub bitmap: Span,
    pub sites: SiteSpan,
}

/// The part of a profile that is the same in every run of a program.
///
/// It also caches what is derived from its records, so it must not change once a profile holds it.
#[derive(Debug, Default)]
pub(crate) struct FunctionTable {
    pub records: Vec<Record>,
    pub names: Vec<u8>,
    pub merge_plans: MergePlans,
    pub hash_style: OnceLock<HashStyle>,
    counter_spans: OnceLock<Vec<Span>>,
    counters_end: OnceLock<usize>,
    lookup_index: OnceLock<LookupIndex>,
}

impl FunctionTable {
    pub fn new(records: Vec<Record>, names: Vec<u8>) -> Self {
        Self {
            records,
            names,
            ..Self::default()
        }
    }

    pub fn name(&self, record: &Record) -> &[u8] {
        &self.names[record.name.range()]
    }

    /// Each record's `counters`, contiguous, for the scan that every run of a program gets.
    pub fn counter_spans(&self) -> &[Span] {
        self.counter_spans
            .get_or_init(|| self.records.iter().map(|record| record.counters).collect())
    }

    /// The index after the last counter that any record has.
    pub fn counters_end(&self) -> usize {
        let ends = self.counter_spans().iter().map(|span| span.range().end);
        *self.counters_end.get_or_init(|| ends.max().unwrap_or(0))
    }

    /// The records with this name and a function hash of at least `least_hash`, ordered by that
    /// hash and then as in the table.
    pub fn lookup(
        &self,
        name_hash: NameHash,
        least_hash: FunctionHash,
    ) -> impl Iterator<Item = &Record> + Clone {
        let index = (self.lookup_index).get_or_init(|| LookupIndex::new(&self.records));
        let bucket = index.bucket(name_hash);
        let first = bucket.partition_point(|&entry| entry < (name_hash, least_hash, 0));
        bucket[first..]
            .iter()
            .take_while(move |&&(name, ..)| name == name_hash)
            .map(|&(.., position)| &self.records[position as usize])
    }
}

/// Each record's key and index, sorted. Name hashes are spread evenly, so their top bits say where
/// to look, which spares a search of the whole most of its cache misses.
#[derive(Debug)]
struct LookupIndex {
    entries: Vec<(NameHash, FunctionHash, u32)>,
    /// Where each bucket begins, and then where the last one ends.
    starts: Vec<u32>,
}

impl LookupIndex {
    fn new(records: &[Record]) -> Self {
        let mut entries: Vec<_> = (records.iter().zip(0..))
            .map(|(record, position)| (record.name_hash, record.hash, position))
            .collect();
        entries.sort_unstable();
        let buckets = entries.len() / 2 + 1;
        let mut starts = Vec::with_capacity(buckets + 1);
        for (&(name, ..), position) in entries.iter().zip(0..) {
            starts.resize(Self::number(name, buckets) + 1, position);
        }
        starts.resize(buckets + 1, entries.len() as u32);
        Self { entries, starts }
    }

    fn number(name: NameHash, buckets: usize) -> usize {
        ((u128::from(name.0) * buckets as u128) >> 64) as usize
    }

    fn bucket(&self, name: NameHash) -> &[(NameHash, FunctionHash, u32)] {
        let number = Self::number(name, self.starts.len() - 1);
        &self.entries[self.starts[number] as usize..self.starts[number + 1] as usize]
    }
}
