//! The in-memory profile, which every reader makes and every writer takes.
//!
//! It is columnar. What a program's runs have in common (names, hashes, where each function's
//! counters lie) is a shared [`FunctionTable`]; what one run measured is three flat arrays.

mod plan;
mod provenance;
mod run;
mod table;
mod values;

use std::sync::Arc;

pub(crate) use plan::{MergeId, MergePlan, Slot};
pub(crate) use provenance::{HashStyle, Provenance};
pub(crate) use run::Origin;
pub use run::{Process, Run};
pub(crate) use table::{FunctionTable, Record, SiteSpan, Span};
pub(crate) use values::Site;
pub use values::{Format, FunctionHash, NameHash, PseudoCount, Trace, ValueCount, ValueKind};

use crate::ProfileKind;
use crate::memprof::HeapProfile;

/// One profile, as its file gives it: in file order, with repeated functions not yet added up.
#[derive(Clone, Debug, Default)]
pub struct Profile {
    pub(crate) format: Format,
    pub(crate) kind: ProfileKind,
    pub(crate) table: Arc<FunctionTable>,
    pub(crate) counters: Vec<u64>,
    pub(crate) bitmaps: Vec<u8>,
    pub(crate) sites: Vec<Site>,
    /// The indexes of the records that measured anything, if the reader listed them.
    pub(crate) active: Option<Vec<u32>>,
    pub(crate) binary_ids: Vec<Vec<u8>>,
    pub(crate) vtable_names: Vec<Vec<u8>>,
    /// Names that a text profile mentions in value sites and traces.
    pub(crate) mentioned_names: Vec<Vec<u8>>,
    pub(crate) traces: Vec<Trace>,
    pub(crate) traces_seen: u64,
    /// Present if, and only if, `kind` has `MEMPROF`.
    pub(crate) heap: Option<Box<HeapProfile>>,
    /// A raw file or a store's run has value sites whose values were not recorded, which its user should hear.
    pub(crate) lacks_values: bool,
    /// Set in a merged profile, whose `format` says nothing of the compilers behind it.
    pub(crate) provenance: Option<Box<Provenance>>,
    pub(crate) origin: Origin,
}

impl Profile {
    /// The format and version of its file. A merged profile has no file, and gives the default.
    /// A store's file gives the raw version that its program would have written. A raw
    /// MemProf file gives its own version, and YAML counts as text.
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
            .map(|record| self.function_of(record))
    }

    /// The function with this name and function hash.
    ///
    /// A profile's first lookup builds an index, and each one takes logarithmic time. A file may
    /// repeat a function, and this gives the first; a [`Merged`](crate::Merged) profile has the sum.
    pub fn find(&self, name: impl AsRef<[u8]>, hash: FunctionHash) -> Option<Function<'_>> {
        self.find_by_name_hash(NameHash::of(name.as_ref()), hash)
    }

    /// Like [`Profile::find`], by the name's hash, as a coverage mapping gives it.
    pub fn find_by_name_hash(&self, name: NameHash, hash: FunctionHash) -> Option<Function<'_>> {
        let record = self.table.lookup(name, hash).next()?;
        if record.hash != hash {
            return None;
        }
        Some(self.function_of(record))
    }

    /// Every function with this name, by ascending function hash. Where [`Profile::find`] gives
    /// nothing, this tells a hash mismatch from a function that is absent.
    pub fn functions_named(&self, name: NameHash) -> impl Iterator<Item = Function<'_>> + Clone {
        let records = self.table.lookup(name, FunctionHash(0));
        records.map(|record| self.function_of(record))
    }

    /// The build ids of the binaries that ran.
    pub fn binary_ids(&self) -> &[Vec<u8>] {
        &self.binary_ids
    }

    /// The run that it records, if it was read from a store's run file.
    pub fn run(&self) -> Option<&Run> {
        match &self.origin {
            Origin::Run(run) => Some(run),
            Origin::Build | Origin::Other => None,
        }
    }

    /// Whether it was read from a store's build file, which has an image's functions and no counts.
    pub fn is_build(&self) -> bool {
        matches!(self.origin, Origin::Build)
    }

    /// Its temporal traces: a sample of [`Profile::traces_seen`].
    pub fn traces(&self) -> &[Trace] {
        &self.traces
    }

    /// The number of traces that its own were sampled from.
    pub fn traces_seen(&self) -> u64 {
        self.traces_seen
    }

    /// Whether it has a MemProf heap profile that is not empty.
    pub fn has_heap_profile(&self) -> bool {
        self.heap.as_ref().is_some_and(|heap| !heap.is_empty())
    }

    /// Prints its heap profile as `llvm-profdata show --memory` does, or nothing if its kind lacks
    /// [`ProfileKind::MEMPROF`]. Unless it is from a raw file, that is YAML which can be read again.
    #[cfg(feature = "memprof")]
    pub fn write_heap_profile(&self, out: &mut dyn std::io::Write) -> std::io::Result<()> {
        match &self.heap {
            Some(heap) => crate::memprof::show(out, heap),
            None => Ok(()),
        }
    }

    /// Every function and vtable name that it can put to a hash.
    pub fn names(&self) -> impl Iterator<Item = (NameHash, &[u8])> {
        let others = self.vtable_names.iter().chain(&self.mentioned_names);
        self.functions()
            .map(|function| (function.name_hash(), function.name()))
            .chain(others.map(|name| (NameHash::of(name), name.as_slice())))
    }

    /// Gives it the trace of one run, from when each function first ran, unless none did.
    pub(crate) fn set_trace(&mut self, mut timestamps: Vec<(u64, NameHash)>) {
        if timestamps.is_empty() {
            return;
        }
        timestamps.sort_unstable();
        let functions = timestamps.iter().map(|&(_, name)| name).collect();
        self.traces = vec![Trace {
            weight: 1,
            functions,
        }];
        self.traces_seen = 1;
    }

    pub(crate) fn function_of<'a>(&'a self, record: &'a Record) -> Function<'a> {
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

    /// The hash of its name.
    pub fn name_hash(self) -> NameHash {
        self.record.name_hash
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

    /// The pseudo-count that it carries in place of counts, if any.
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
