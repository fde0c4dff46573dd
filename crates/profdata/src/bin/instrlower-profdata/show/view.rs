//! What `show` prints: the functions, names and statistics that its options select.

use std::borrow::Cow;
use std::cmp::Reverse;

use foldhash::HashMap;
use instrlower_profdata::{
    Cutoff, Format, Function, NameHash, Profile, ProfileKind, Summary, Trace, demangle_bytes,
};

use super::store::Store;
use crate::args::ShowArgs;

/// One file, or a directory's sum, seen through the options.
pub struct View<'a> {
    pub args: &'a ShowArgs,
    profiles: &'a [Profile],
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

    /// The functions to print in full. With `--demangle`, either spelling of a name may match.
    pub fn listed(&self) -> Vec<Function<'a>> {
        let wanted = self
            .args
            .function
            .as_ref()
            .map(|text| text.as_encoded_bytes());
        let matches =
            |name: &[u8]| wanted.is_some_and(|wanted| memchr::memmem::find(name, wanted).is_some());
        let is_listed = |function: &Function| {
            self.args.all_functions
                || wanted.is_some()
                    && (matches(function.name()) || matches(&self.display_name(function.name())))
        };
        self.functions.iter().copied().filter(is_listed).collect()
    }

    /// The `--topn` functions, each with its largest count.
    pub fn hottest(&self) -> Vec<(Function<'a>, u64)> {
        let counted = self
            .functions
            .iter()
            .filter(|function| function.pseudo_count().is_none());
        let mut hottest: Vec<_> = counted
            .map(|&function| {
                (
                    function,
                    function.counters().iter().copied().fold(0, u64::max),
                )
            })
            .collect();
        hottest.sort_by_key(|&(_, count)| Reverse(count));
        hottest.truncate(self.args.topn);
        hottest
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

pub fn hexadecimal(id: &[u8]) -> String {
    id.iter().map(|byte| format!("{byte:02x}")).collect()
}
