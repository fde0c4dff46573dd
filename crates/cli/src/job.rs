//! What a build is for.

use std::fmt::Display;

use clap::ValueEnum;

use crate::message;

/// The plugin's options in an instrumented build for which there is a runtime.
pub fn plugin_options(is_precise: bool) -> &'static str {
    if is_precise { "share,precise" } else { "share" }
}

/// Naming it as undefined brings the runtime into a link, wherever its archive stands.
pub const RUNTIME_SYMBOL: &str = "__instrlower_counter_bias";

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Job {
    /// Counters, with a mapping to the source.
    Coverage,
    /// Counters for PGO.
    Training,
    /// No counters: the compiler reads the data directory's profile.
    Optimising,
}

impl Job {
    pub fn name(self) -> &'static str {
        match self {
            Self::Coverage => "coverage",
            Self::Training => "training",
            Self::Optimising => "optimising",
        }
    }

    pub fn is_instrumented(self) -> bool {
        self != Self::Optimising
    }
}

/// Whether the runtime, which is built for the same target as this program, can be linked for `triple`.
pub fn has_runtime(triple: &str) -> bool {
    let arch = triple.split('-').next().unwrap_or_default();
    ["x86_64", "aarch64"].contains(&arch)
        && arch == std::env::consts::ARCH
        && (triple.ends_with("-linux-gnu") || triple.ends_with("-linux"))
}

pub fn mention_atomics(binaries: impl Display) {
    message::note(format_args!(
        "the threads runtime is only for {} Linux with glibc, so slower atomic counters are used in {binaries}",
        std::env::consts::ARCH
    ));
}

/// Text that a compiler prints after `-print-after=pgo-instr-use` if the profile had a function of its unit.
pub const MATCH_IN_IR: &[u8] = b"!\"function_entry_count\"";
