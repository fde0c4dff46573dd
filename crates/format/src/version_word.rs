//! The second word of a raw or indexed profile: the version in its low half, and flags above.

/// Every loop entry has a counter.
pub const LOOP_ENTRIES_INSTRUMENTATION: u64 = 1 << 55;
/// Counters were placed on LLVM IR, not by the front end.
pub const IR_INSTRUMENTATION: u64 = 1 << 56;
/// Some functions were counted after inlining.
pub const CONTEXT_SENSITIVE: u64 = 1 << 57;
/// Each function's first counter is that of its entry.
pub const FUNCTION_ENTRY_INSTRUMENTATION: u64 = 1 << 58;
/// The function records are in the binary's debug information, not in the raw profile.
pub const DEBUG_INFO_CORRELATION: u64 = 1 << 59;
/// A raw counter is one byte, which starts as 0xff and becomes 0 when its code runs.
pub const SINGLE_BYTE_COVERAGE: u64 = 1 << 60;
/// Only function entries were recorded.
pub const FUNCTION_ENTRY_ONLY: u64 = 1 << 61;
/// The profile has a MemProf section.
pub const MEMPROF: u64 = 1 << 62;
/// The first eight bytes of each function's raw counters say when it first ran.
pub const TEMPORAL_PROFILE: u64 = 1 << 63;

/// The word without its flags.
pub const fn version(word: u64) -> u32 {
    word as u32
}

/// The word without its version.
pub const fn flags(word: u64) -> u64 {
    word & !(u32::MAX as u64)
}

/// The size of one raw counter, in bytes.
pub const fn counter_size(word: u64) -> usize {
    if word & SINGLE_BYTE_COVERAGE != 0 {
        1
    } else {
        8
    }
}
