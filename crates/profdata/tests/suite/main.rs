//! The writer's tests, as one binary so that they link once.
//!
//! Those that need an LLVM release, cargo-llvm-cov or the public profiles say so when they skip.
//! Under CI, an oracle that CI installs must be there: see `installed`.

mod command_line;
mod compilers;
mod failures;
mod inputs;
mod installed;
mod invariants;
mod lookup;
mod memprof;
mod merging;
mod mixed_releases;
mod model;
mod oracle;
mod output_in_place;
mod overlap;
mod properties;
mod public_files;
mod raw_builder;
mod raw_counters;
mod script_flags;
mod show;
mod store;
mod support;
mod versions;
