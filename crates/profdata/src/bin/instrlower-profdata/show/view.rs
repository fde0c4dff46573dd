//! What `show` prints: the functions, names and statistics that its options select.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::ffi::OsString;

use foldhash::HashMap;
use instrlower_profdata::{
    Cutoff, Format, Function, NameHash, Profile, ProfileKind, Summary, Trace, demangle_bytes,
};

use super::store::Store;
use crate::args::ShowArgs;

/// To LLVM, the largest counts that make up this much of the total, per million, are hot.
const HOT_SHARE: u32 = 990_000;

/// One file, or a directory's sum, seen through the options.
pub struct View<'a> {
    pub args: &'a ShowArgs,
    pub profiles: &'a [Profile],
    /// `None` for a directory whose files are not all of one format and version.
    pub format: Option<Format>,
    pub store: &'a Store,
    pub kind: ProfileKind,
    pub functions: Vec<Function<'a>>,
    pub summary: Summary,
    names: HashMap<NameHash, &'a [u8]>,
}

impl<'a> View<'a> {
    pub fn new(
        args: &'a ShowArgs,
        profiles: &'a [Profile],
        format: Option<Format>,
        store: &'a Store,
    ) -> Self {
        let kind = profiles.first().map(Profile::kind).unwrap_or_default();
        let in_view = |function: &Function| {
            kind.is_frontend_instrumentation()
                || function.hash().is_context_sensitive() == args.showcs
        };
        let functions: Vec<_> = profiles
            .iter()
            .flat_map(Profile::functions)
            .filter(in_view)
            .collect();
        let summary = Summary::of(functions.iter().copied());
        let names = profiles.iter().flat_map(Profile::names).collect();
        Self {
            args,
            profiles,
            format,
            store,
            kind,
            functions,
            summary,
            names,
        }
    }

    pub fn lists_functions(&self) -> bool {
        self.args.all_functions || self.args.function.is_some()
    }

    /// Whether the options name a function. With `--demangle`, either spelling may match.
    pub fn is_selected(&self, function: Function) -> bool {
        let is_in_name = |wanted: &OsString| {
            let matches =
                |name: &[u8]| memchr::memmem::find(name, wanted.as_encoded_bytes()).is_some();
            matches(function.name()) || matches(&self.display_name(function.name()))
        };
        self.args.all_functions || self.args.function.as_ref().is_some_and(is_in_name)
    }

    /// The functions to print in full. A pseudo-count is not compared with `--value-cutoff`.
    pub fn listed(&self) -> Vec<Function<'a>> {
        let is_listed = |&function: &Function| {
            self.is_selected(function)
                && max_count(function).is_none_or(|count| self.passes_cutoff(count))
        };
        self.functions.iter().copied().filter(is_listed).collect()
    }

    fn passes_cutoff(&self, max_count: u64) -> bool {
        max_count >= self.args.value_cutoff && !self.args.list_below_cutoff
    }

    /// Each function that has real counts, with the largest.
    fn max_counts(&self) -> impl Iterator<Item = (Function<'a>, u64)> {
        let functions = self.functions.iter();
        functions.filter_map(|&function| Some((function, max_count(function)?)))
    }

    /// The functions below `--value-cutoff`, each with its largest count.
    pub fn below_cutoff(&self) -> impl Iterator<Item = (Function<'a>, u64)> {
        self.max_counts()
            .filter(|&(_, count)| count < self.args.value_cutoff)
    }

    /// The functions that pass the cutoff, each with its largest count, in descending order.
    pub fn by_max_count(&self) -> Vec<(Function<'a>, u64)> {
        let mut ranked: Vec<_> = self
            .max_counts()
            .filter(|&(_, count)| self.passes_cutoff(count))
            .collect();
        ranked.sort_by_key(|&(_, count)| Reverse(count));
        ranked
    }

    /// The `--topn` functions, each with its largest count.
    pub fn hottest(&self) -> Vec<(Function<'a>, u64)> {
        let mut hottest = self.by_max_count();
        hottest.truncate(self.args.topn);
        hottest
    }

    /// The least count that is hot. As in LLVM, `--detailed-summary-cutoffs` may raise the share.
    pub fn hot_threshold(&self) -> u64 {
        let chosen = self.args.detailed_summary_cutoffs.iter().copied();
        let share = chosen.filter(|&share| share >= HOT_SHARE).min();
        self.summary.cutoffs(&[share.unwrap_or(HOT_SHARE)])[0].min_count
    }

    pub fn cutoffs(&self) -> Vec<Cutoff> {
        match self.args.detailed_summary_cutoffs.as_slice() {
            [] => self.summary.cutoffs(&Summary::DEFAULT_CUTOFFS),
            chosen => self.summary.cutoffs(chosen),
        }
    }

    pub fn binary_ids(&self) -> Vec<String> {
        let ids = self.profiles.iter().flat_map(Profile::binary_ids);
        ids.map(|id| hexadecimal(id)).collect()
    }

    /// The traces, and how many they were sampled from. A file's last profile has them all.
    pub fn traces(&self) -> (&'a [Trace], u64) {
        self.profiles
            .last()
            .map_or((&[], 0), |last| (last.traces(), last.traces_seen()))
    }

    pub fn name_of(&self, hash: NameHash) -> Option<Cow<'a, [u8]>> {
        self.names.get(&hash).map(|name| self.display_name(name))
    }

    /// A name as the user asked to see it.
    pub fn display_name<'n>(&self, name: &'n [u8]) -> Cow<'n, [u8]> {
        if self.args.demangle {
            demangle_bytes(name)
        } else {
            Cow::Borrowed(name)
        }
    }
}

/// `None` for a function with a pseudo-count.
fn max_count(function: Function) -> Option<u64> {
    match function.pseudo_count() {
        Some(_) => None,
        None => function.counters().iter().copied().max(),
    }
}

pub fn hexadecimal(id: &[u8]) -> String {
    id.iter().map(|byte| format!("{byte:02x}")).collect()
}
