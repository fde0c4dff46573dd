//! Heap profiles in YAML, as `llvm-profdata` 20 and later read and print them.

mod events;
mod read;
mod scalar;
mod write;

pub(crate) use read::read;
pub(super) use write::{write, write_summary};

/// Heads the summary. It marks a file that a program wrote.
const SUMMARY_COMMENT: &str = "# MemProfSummary:";
const DOCUMENT_END: &str = "...";
