//! A heap profile's totals, which version 4 of the section stores and `show --memory` prints.

use super::block::{Field, MemInfoBlock};
use super::model::HeapProfile;
use super::stacks::StackId;

/// LLVM's default limits for a cold allocation: on average, it has fewer accesses for each byte and
/// second than the first, and lives for at least the second.
const COLD_ACCESS_DENSITY: f32 = 0.05;
const COLD_LIFETIME_MS: f32 = 200_000.0;

/// By default LLVM calls no context hot, so those figures are 0 unless a file says otherwise.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct HeapSummary {
    pub contexts: u64,
    pub cold_contexts: u64,
    pub hot_contexts: u64,
    /// The most bytes that one cold context allocated.
    pub max_cold_size: u64,
    pub max_warm_size: u64,
    pub max_hot_size: u64,
}

impl HeapSummary {
    /// The summary to store, in which each distinct stack is a context.
    pub fn to_store(profile: &HeapProfile) -> Self {
        (profile.stored_summary).unwrap_or_else(|| Self::count(profile, |stack| stack))
    }

    /// The summary to print. Where none is stored, LLVM takes stacks that differ only in what was
    /// inlined for one context.
    #[cfg(feature = "memprof")]
    pub fn to_show(profile: &HeapProfile) -> Self {
        use super::stacks::{Frame, Stacks};
        profile.stored_summary.unwrap_or_else(|| {
            let contexts = Stacks::default().import(&profile.stacks, |frame| Frame {
                is_inline: false,
                ..frame
            });
            Self::count(profile, |stack| contexts[stack.index()])
        })
    }

    /// Its figures, in the order of a file.
    pub fn figures(&mut self) -> [&mut u64; 6] {
        [
            &mut self.contexts,
            &mut self.cold_contexts,
            &mut self.hot_contexts,
            &mut self.max_cold_size,
            &mut self.max_warm_size,
            &mut self.max_hot_size,
        ]
    }

    /// A context appears in the record of each function that was inlined around its allocation, and
    /// once for each run. As in LLVM, only its first block counts.
    fn count(profile: &HeapProfile, context_of: impl Fn(StackId) -> StackId) -> Self {
        let mut is_counted = vec![false; profile.stacks.stack_count()];
        let mut summary = Self::default();
        for site in profile.allocation_sites() {
            if !std::mem::replace(&mut is_counted[context_of(site.stack).index()], true) {
                summary.add(profile.block_of(site));
            }
        }
        summary
    }

    fn add(&mut self, block: &MemInfoBlock) {
        let mean = |field| block.get(field) as f32 / block.get(Field::AllocCount) as f32;
        let size = block.get(Field::TotalSize);
        self.contexts += 1;
        // Densities are stored in hundredths.
        if mean(Field::TotalLifetimeAccessDensity) / 100.0 < COLD_ACCESS_DENSITY
            && mean(Field::TotalLifetime) >= COLD_LIFETIME_MS
        {
            self.cold_contexts += 1;
            self.max_cold_size = self.max_cold_size.max(size);
        } else {
            self.max_warm_size = self.max_warm_size.max(size);
        }
    }
}
