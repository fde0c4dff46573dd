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
//! To merge a directory on every core, and look a function up:
//!
//! ```
//! use instrlower_profdata::{FunctionHash, Input, MergeOptions, Merger, Reader};
//! # let directory = std::env::temp_dir().join(format!("instrlower-doc-{}", std::process::id()));
//! # std::fs::create_dir(&directory)?;
//! # std::fs::write(directory.join("a"), "main\n24\n1\n5\n")?;
//! # std::fs::write(directory.join("b"), "main\n24\n1\n7\n")?;
//!
//! let inputs = Input::new(&directory).discover(|_path| true)?;
//! let mut merger = Merger::new(MergeOptions::default());
//! for loaded in Reader::default().read_all(inputs, 0)? {
//!     let name = loaded.input.path.to_string_lossy();
//!     match loaded.profiles {
//!         Ok(profiles) => merger.add(&name, &profiles, loaded.input.weight)?,
//!         Err(error) => eprintln!("skipping {name}: {error}"),
//!     }
//! }
//! let merged = merger.finish();
//! let main = merged.profile().find("main", FunctionHash(24)).unwrap();
//! assert_eq!(main.counters(), [12]);
//! # std::fs::remove_dir_all(directory)?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! | To | Use |
//! |---|---|
//! | Read one file, or bytes | [`Reader::read_path`], [`Reader::parse`] |
//! | Read many files in parallel, with the results in order | [`Input::discover`], [`Reader::read_all`] |
//! | Read raw MemProf files | `Reader::with_profiled_binary`, with the feature `memprof` |
//! | Learn a store's run's image, start time and processes, and how they ended | [`Profile::run`], and [`Profile::binary_ids`] for the build ID |
//! | Go through a run's counts test by test | [`Reader::read_by_test`] |
//! | Tell a store's build file from a run | [`Profile::is_build`] |
//! | Add profiles up | [`Merger`], and [`MergeOptions`] for such choices as `weigh_values_like_llvm` |
//! | Look a function up by its name, or name hash, and its function hash | [`Profile::find`], [`Profile::find_by_name_hash`] |
//! | Tell a hash mismatch from an absent function | [`Profile::functions_named`] |
//! | Write the result | [`Merged::write_indexed`], [`Merged::to_indexed`], [`Merged::to_text`] |
//! | Print single functions, or a heap profile | [`TextWriter`], and `Profile::write_heap_profile` with the feature `memprof` |
//!
//! A profile's first lookup builds an index of 24 bytes for each function, and lookups then take
//! logarithmic time.
//!
//! To merge in stages, add [`Merged::profile`] to another [`Merger`]. It remembers which compilers
//! made its inputs, so the version and the warnings about it are those of a merge in one step, and
//! name the original files. Each stage reports its own mismatches and overflows.
//!
//! Data flows one way, through one model:
//!
//! | Step | Type | Modules |
//! |---|---|---|
//! | paths to files, read in parallel | [`Input`], [`Loaded`] | `inputs` |
//! | bytes to [`Profile`]s | [`Reader`] | `read`, then `raw`, `indexed`, `text` or `store` |
//! | many profiles to one | [`Merger`] | `merge` |
//! | choice of a version | [`Target`] | `versioning` |
//! | profile to bytes | [`Merged`] | `indexed` or `text` |
//!
//! `profile` is the model, `kind` the meaning of its flags, `program_cache` what lets runs of one
//! program share their work, `sections` the encodings that the binary formats share, and `bytes`
//! the only place that turns bytes into numbers. Raw layouts, version bits and a store's layouts come
//! from the crate `instrlower-format`. `memprof` has all of those steps for heap profiles.

#![forbid(unsafe_code)]
#![warn(missing_docs)]

mod active;
mod bytes;
#[cfg(feature = "demangle")]
mod demangle;
mod error;
mod indexed;
mod inputs;
mod kind;
mod limits;
mod memprof;
mod merge;
mod name_map;
mod profile;
mod program_cache;
mod raw;
mod read;
mod sections;
mod store;
mod summary;
mod text;
mod versioning;

#[cfg(feature = "demangle")]
pub use demangle::{demangle, demangle_bytes};
pub use error::{DiscoveryError, MergeError, ReadError, WriteError};
pub use inputs::{Input, Loaded, TEMPORARY_FILE_PREFIX};
pub use kind::ProfileKind;
pub use merge::{Encoded, MergeOptions, Merged, Merger};
pub use profile::{
    Format, Function, FunctionHash, NameHash, Process, Profile, PseudoCount, Run, Trace,
    ValueCount, ValueKind,
};
pub use read::{Reader, is_raw_profile};
pub use store::{RunByTest, TestCounts};
pub use summary::{Cutoff, Summary};
pub use text::{TextWriter, decode_text};
pub use versioning::Target;
