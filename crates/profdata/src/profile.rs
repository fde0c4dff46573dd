//! The one model that every reader fills and every writer empties.
//!
//! It is columnar. What a program's runs have in common (names, hashes, where each function's
//! counters lie) is a shared [`FunctionTable`]; what one run measured is three flat arrays.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use md5::{Digest, Md5};

use crate::ProfileKind;

/// The first eight bytes of a name's MD5, little-endian. Profiles refer to functions by it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NameHash(pub u64);

impl NameHash {
    /// The hash of a function's or vtable's name.
    pub fn of(name: &[u8]) -> Self {
        let digest: [u8; 16] = Md5::digest(name).into();
        Self(u128::from_le_bytes(digest) as u64)
    }
}

/// The compiler's digest of a function's control flow.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FunctionHash(pub u64);

impl FunctionHash {
    /// Whether, in an IR profile, this marks counts taken after inlining.
    pub fn is_context_sensitive(self) -> bool {
        self.0 & (1 << 60) != 0
    }
}

/// What a value site observes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ValueKind {
    /// The callee of an indirect call, as a [`NameHash`]; 0 if it was not instrumented.
    CallTarget = 0,
    /// The size passed to `memcpy` and its like.
    MemoryOperationSize = 1,
    /// The vtable behind a virtual call, as a [`NameHash`]; 0 if it was not instrumented.
    VTable = 2,
}

impl ValueKind {
    pub(crate) const ALL: [Self; 3] = [Self::CallTarget, Self::MemoryOperationSize, Self::VTable];

    pub(crate) fn from_number(number: u64) -> Option<Self> {
        Self::ALL.into_iter().find(|&kind| kind as u64 == number)
    }
}

/// How often a site saw one value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ValueCount {
    /// Its meaning depends on the site's [`ValueKind`].
    pub value: u64,
    /// Times seen.
    pub count: u64,
}

/// A mark that stands in for a function's counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PseudoCount {
    /// A first counter of 2^64 - 2.
    Warm,
    /// A first counter of 2^64 - 1.
    Hot,
}

impl PseudoCount {
    /// The largest count that is not a mark.
    pub(crate) const MAX_REAL_COUNT: u64 = u64::MAX - 2;

    pub(crate) fn of(first_counter: u64) -> Option<Self> {
        match u64::MAX - first_counter {
            0 => Some(Self::Hot),
            1 => Some(Self::Warm),
            _ => None,
        }
    }
}

/// Functions in the order in which one run first entered them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Trace {
    /// The importance of this run.
    pub weight: u64,
    /// Earliest first.
    pub functions: Vec<NameHash>,
}

/// The format that a profile was read from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Format {
    /// As a program writes it, in the given version.
    Raw(u32),
    /// As compilers and `llvm-cov` read it, in the given version.
    Indexed(u32),
    /// As people write it.
    #[default]
    Text,
}

/// A stretch of one of a profile's flat arrays.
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

pub(crate) type Site = Vec<ValueCount>;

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
#[derive(Clone, Debug, Default)]
pub(crate) struct FunctionTable {
    pub records: Vec<Record>,
    pub names: Vec<u8>,
    /// Each record's `counters` again, packed, for the scan that every run of a program gets.
    pub counter_spans: OnceLock<Vec<Span>>,
}

impl FunctionTable {
    pub fn name(&self, record: &Record) -> &[u8] {
        &self.names[record.name.range()]
    }
}

/// One profile, as its file gives it: in file order, with repeated functions not yet added up.
#[derive(Clone, Debug, Default)]
pub struct Profile {
    pub(crate) format: Format,
    pub(crate) kind: ProfileKind,
    pub(crate) table: Arc<FunctionTable>,
    pub(crate) counters: Vec<u64>,
    pub(crate) bitmaps: Vec<u8>,
    pub(crate) sites: Vec<Site>,
    /// The records that measured anything, where the reader worked that out.
    pub(crate) active: Option<Vec<u32>>,
    pub(crate) binary_ids: Vec<Vec<u8>>,
    pub(crate) vtable_names: Vec<Vec<u8>>,
    /// Names that a text profile mentions in value sites and traces.
    pub(crate) mentioned_names: Vec<Vec<u8>>,
    pub(crate) traces: Vec<Trace>,
    pub(crate) traces_seen: u64,
    /// A raw file has value sites but no values for them, which its user should hear.
    pub(crate) lacks_value_blocks: bool,
}

impl Profile {
    /// The format and version of its file.
    pub fn format(&self) -> Format {
        self.format
    }

    /// What its counters mean.
    pub fn kind(&self) -> ProfileKind {
        self.kind
    }

    /// Its functions, in file order.
    pub fn functions(&self) -> impl ExactSizeIterator<Item = Function<'_>> + Clone {
        self.table
            .records
            .iter()
            .map(|record| self.function(record))
    }

    /// The build ids of the binaries that ran.
    pub fn binary_ids(&self) -> &[Vec<u8>] {
        &self.binary_ids
    }

    /// Its temporal traces: a sample of [`Profile::traces_seen`].
    pub fn traces(&self) -> &[Trace] {
        &self.traces
    }

    /// The number of traces that its own were sampled from.
    pub fn traces_seen(&self) -> u64 {
        self.traces_seen
    }

    /// Every function and vtable name that it can put to a hash.
    pub fn names(&self) -> impl Iterator<Item = (NameHash, &[u8])> {
        let others = self.vtable_names.iter().chain(&self.mentioned_names);
        self.functions()
            .map(|function| (function.record.name_hash, function.name()))
            .chain(others.map(|name| (NameHash::of(name), name.as_slice())))
    }

    pub(crate) fn function<'a>(&'a self, record: &'a Record) -> Function<'a> {
        Function {
            profile: self,
            record,
        }
    }
}

/// One function's data in a [`Profile`].
#[derive(Clone, Copy)]
pub struct Function<'a> {
    profile: &'a Profile,
    pub(crate) record: &'a Record,
}

impl<'a> Function<'a> {
    /// Its name as the compiler spelt it, which need not be UTF-8.
    pub fn name(self) -> &'a [u8] {
        self.profile.table.name(self.record)
    }

    /// With the name, this identifies the function.
    pub fn hash(self) -> FunctionHash {
        self.record.hash
    }

    /// Its counts; never empty.
    pub fn counters(self) -> &'a [u64] {
        &self.profile.counters[self.record.counters.range()]
    }

    /// Its MC/DC test vectors, one bit each.
    pub fn bitmap(self) -> &'a [u8] {
        &self.profile.bitmaps[self.record.bitmap.range()]
    }

    /// The values seen at each of its sites of one kind.
    pub fn value_sites(self, kind: ValueKind) -> &'a [Vec<ValueCount>] {
        &self.profile.sites[self.record.sites.of(kind).range()]
    }

    /// The mark that it carries in place of counts, if any.
    pub fn pseudo_count(self) -> Option<PseudoCount> {
        PseudoCount::of(self.counters()[0])
    }

    /// The kinds of which it has sites, with those sites.
    pub(crate) fn value_kinds(self) -> impl Iterator<Item = (ValueKind, &'a [Site])> + Clone {
        let by_kind = ValueKind::ALL
            .into_iter()
            .map(move |kind| (kind, self.value_sites(kind)));
        by_kind.filter(|(_, sites)| !sites.is_empty())
    }
}
