//! Adds profiles up, one input at a time. The result depends only on the inputs and their order.

mod functions;
mod kinds;
mod merged;
mod sites;
mod traces;
mod warnings;

use std::collections::{BTreeMap, BTreeSet};

use functions::Functions;
use kinds::Kinds;
pub use merged::{Encoded, Merged};
use traces::Reservoir;
use warnings::{Problem, Warnings};

use crate::memprof::{HeapMerger, HeapProfile};
use crate::profile::Provenance;
use crate::versioning::gather_provenance;
use crate::{Format, MergeError, Profile};

/// How to merge.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct MergeOptions {
    /// Carry vtables' names, and not only their hashes.
    pub keep_vtable_names: bool,
    /// The most temporal traces to keep. Past it, each trace has the same chance to stay.
    pub max_traces: usize,
    /// The most functions to keep from the start of each trace.
    pub max_trace_length: usize,
    /// Repeat a fault of `llvm-profdata`, with a warning, to get its bytes: it does not weight a
    /// value that is new to a site which an earlier input already had.
    pub weigh_values_like_llvm: bool,
    /// Functions to rename as they are added: the new name for each old one. Call targets, traces
    /// and heap profiles keep referring to the old names.
    pub new_names: BTreeMap<Vec<u8>, Vec<u8>>,
}

impl Default for MergeOptions {
    fn default() -> Self {
        Self {
            keep_vtable_names: false,
            max_traces: 100,
            max_trace_length: 10_000,
            weigh_values_like_llvm: false,
            new_names: BTreeMap::new(),
        }
    }
}

/// A merge in progress. Its memory follows the number of distinct functions, not of inputs,
/// but a heap profile keeps the allocations of every input.
pub struct Merger {
    options: MergeOptions,
    functions: Functions,
    kinds: Kinds,
    provenance: Provenance,
    traces: Reservoir,
    heap: HeapMerger,
    binary_ids: BTreeSet<Vec<u8>>,
    vtable_names: BTreeSet<Vec<u8>>,
    warnings: Warnings,
}

impl Merger {
    /// An empty merge.
    pub fn new(options: MergeOptions) -> Self {
        Self {
            functions: Functions::new(&options.new_names),
            kinds: Kinds::default(),
            provenance: Provenance::default(),
            traces: Reservoir::new(options.max_traces, options.max_trace_length),
            heap: HeapMerger::default(),
            binary_ids: BTreeSet::new(),
            vtable_names: BTreeSet::new(),
            warnings: Warnings::default(),
            options,
        }
    }

    /// Adds the profiles of one file `weight` times. Messages call the file `name`.
    ///
    /// After an error, the merge is as it was before the call.
    pub fn add(&mut self, name: &str, profiles: &[Profile], weight: u64) -> Result<(), MergeError> {
        let heaps = || {
            profiles
                .iter()
                .filter_map(|profile| profile.heap.as_deref())
        };
        if !self.functions.has_room_for(profiles) || !self.heap.has_room_for(heaps()) {
            return Err(MergeError::TooLarge(name.into()));
        }
        self.kinds.admit(name, profiles)?;
        let file = self.warnings.begin_file(name);
        if profiles
            .iter()
            .all(|profile| profile.functions().len() == 0 && profile.traces.is_empty())
            && heaps().all(HeapProfile::is_empty)
        {
            self.warnings.about_file(Problem::Empty);
        }
        if let Some(profile) = profiles.iter().find(|profile| profile.lacks_values) {
            self.warnings.about_file(match profile.run() {
                Some(_) => Problem::UnsavedValues,
                None => Problem::NoValues,
            });
        }
        for heap in heaps() {
            self.heap.add(heap);
            if weight != 1 && !heap.is_empty() {
                self.warnings.about_file(Problem::UnweightedHeapProfile);
            }
        }
        let weight = sites::Weight {
            factor: weight,
            like_llvm: self.options.weigh_values_like_llvm,
        };
        for profile in profiles {
            gather_provenance(&mut self.provenance, name, profile);
            self.functions
                .add(profile, file, weight, &mut self.warnings);
            self.binary_ids.extend(profile.binary_ids.iter().cloned());
            if self.options.keep_vtable_names {
                self.vtable_names
                    .extend(profile.vtable_names.iter().cloned());
            }
            // Only a raw file is one run. Other formats carry a weight for each trace.
            let trace_weight = match profile.format {
                Format::Raw(_) => Some(weight.factor),
                Format::Indexed(_) | Format::Text => None,
            };
            self.traces
                .add(&profile.traces, profile.traces_seen, trace_weight);
        }
        Ok(())
    }

    /// Ends the merge.
    pub fn finish(self) -> Merged {
        let (traces, traces_seen) = self.traces.finish();
        let profile = Profile {
            kind: self.kinds.merged(),
            binary_ids: self.binary_ids.into_iter().collect(),
            vtable_names: self.vtable_names.into_iter().collect(),
            traces,
            traces_seen,
            heap: self.heap.finish().map(Box::new),
            provenance: Some(Box::new(self.provenance)),
            ..self.functions.finish()
        };
        let warnings = self
            .kinds
            .warnings()
            .chain(self.warnings.finish())
            .collect();
        Merged { profile, warnings }
    }
}
