//! Every reason to refuse a module. docs/troubleshooting.md has a row for each.

use super::release::BUILT_IN_PASS;
use crate::llvm::plugin::RELEASE;

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum Error {
    #[error(
        "unknown option '{option}' in {place}; the options are atomic, eager, precise, promote, threads and share"
    )]
    UnknownOption { option: String, place: &'static str },

    #[error(
        "option 'share' cannot be combined with {0}, which keeps every count in place; \
         to survive a kill under 'share', run with INSTRLOWER_STORE set to a directory"
    )]
    ShareMustSurviveKill(&'static str),

    #[error(
        "options 'threads' and 'share' need x86-64 Linux with glibc, or AArch64 Linux with glibc, \
         but the target is '{0}'"
    )]
    ThreadsTarget(String),

    #[error(
        "options 'threads' and 'share' need a bias, which -runtime-counter-relocation=false forbids"
    )]
    ThreadsWithoutBias,

    #[error(
        "option 'precise' needs line information, and '{0}' has none; \
         add -gline-tables-only, or for rustc -Cdebuginfo=line-tables-only"
    )]
    PreciseWithoutLines(String),

    #[error("option 'precise' is for source coverage, and cannot be combined with {0}")]
    PreciseNeedsCoverage(&'static str),

    #[error(
        "option 'precise' must come before any inlining, but '{0}' has another function's counters; \
         for rustc, add -Zinline-mir=no"
    )]
    PreciseAfterInlining(String),

    #[error(
        "the pass '{0}' lowered the counters, and the plugin could not take its place: \
         it replaces only LLVM's {BUILT_IN_PASS}"
    )]
    LoweredByAnotherPass(String),

    #[error(
        "this host does not tell the plugin of its passes, so its own lowering cannot be replaced"
    )]
    PassesNotReported,

    #[error("the GPU target '{0}' is not supported")]
    GpuTarget(String),

    #[error("the setting -{0} is not supported")]
    UnsupportedSetting(&'static str),

    #[error(
        "{intrinsic} in function '{function}' is not supported{}",
        hint(intrinsic)
    )]
    UnsupportedIntrinsic { intrinsic: String, function: String },

    #[error("malformed {intrinsic} in function '{function}': {fault}")]
    MalformedIntrinsic {
        intrinsic: String,
        function: String,
        fault: Fault,
    },

    #[error("malformed __llvm_coverage_names: {0}")]
    MalformedCoverageNames(Fault),
}

fn hint(intrinsic: &str) -> String {
    if intrinsic.contains(".mcdc.") {
        format!(": MC/DC needs LLVM 19 or later, not {RELEASE}")
    } else if intrinsic.ends_with(".callsite") {
        ": contextual profiles have a lowering of their own".into()
    } else {
        String::new()
    }
}

/// What is wrong with an intrinsic.
#[derive(Debug, PartialEq, thiserror::Error)]
pub enum Fault {
    #[error("the name is not a global variable")]
    NameNotGlobal,
    #[error("the name variable does not hold a string")]
    NameNotString,
    #[error("the {0} is not a constant")]
    NotConstant(&'static str),
    #[error("the {0} has the wrong type")]
    WrongType(&'static str),
    #[error("{what} {index} is out of range: there are {count}")]
    OutOfRange {
        what: &'static str,
        index: u64,
        count: u64,
    },
    #[error("{count} {what} are more than the limit of {limit}")]
    TooMany {
        what: &'static str,
        count: u64,
        limit: u64,
    },
    #[error("it has {count} {what}, but another with the same name has {other}")]
    Disagrees {
        what: &'static str,
        count: u64,
        other: u64,
    },
    #[error("single-byte coverage and counting share one name")]
    MixedWidths,
    #[error("no counter has this name")]
    NoCounters,
    #[error("no llvm.instrprof.mcdc.parameters has this name")]
    NoBitmap,
}
