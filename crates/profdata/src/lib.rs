//! Reads, merges and writes LLVM instrumentation profiles of any version, without LLVM.
//!
//! ```
//! use instrlower_profdata::{MergeOptions, Merger, Reader, Target};
//!
//! let reader = Reader::default();
//! let mut merger = Merger::new(MergeOptions::default());
//! for (name, bytes) in [("a", b"main\n24\n1\n5\n"), ("b", b"main\n24\n1\n7\n")] {
//!     merger.add(name, &reader.parse(bytes)?, 1)?;
//! }
//! let merged = merger.finish();
//! assert_eq!(merged.profile().functions().next().unwrap().counters(), [12]);
//!
//! let file = merged.to_indexed(Target::for_llvm(19)?)?;
//! assert!(merged.warnings().is_empty() && file.warnings.is_empty());
//! assert_eq!(reader.parse(&file.bytes)?[0].functions().len(), 1);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Data flows one way, through one model:
//!
//! | Step | Type | Modules |
//! |---|---|---|
//! | bytes to [`Profile`]s | [`Reader`] | `read`, then `raw`, `indexed` or `text` |
//! | many profiles to one | [`Merger`] | `merge` |
//! | choice of a version | [`Target`] | `versioning` |
//! | profile to bytes | [`Merged`] | `indexed` or `text` |
//!
//! `profile` is the model, `kind` the meaning of its flags, `sections` the encodings that the
//! binary formats share, and `bytes` the only place that turns bytes into numbers.

#![forbid(unsafe_code)]
#![warn(missing_docs)]

mod active;
mod bytes;
mod error;
mod indexed;
mod inputs;
mod kind;
mod limits;
mod merge;
mod name_map;
mod profile;
mod program_cache;
mod raw;
mod read;
mod sections;
mod summary;
mod text;
mod versioning;

pub use error::{DiscoveryError, MergeError, ReadError, WriteError};
pub use inputs::{Input, Loaded, TEMPORARY_FILE_PREFIX};
pub use kind::ProfileKind;
pub use merge::{Encoded, MergeOptions, Merged, Merger};
pub use profile::{
    Format, Function, FunctionHash, NameHash, Profile, PseudoCount, Trace, ValueCount, ValueKind,
};
pub use read::{Reader, is_raw_profile};
pub use summary::{Cutoff, Summary};
pub use text::decode_text;
pub use versioning::Target;
