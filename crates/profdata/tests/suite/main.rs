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
mod merging;
mod model;
mod oracle;
mod properties;
mod public_files;
mod raw_builder;
mod show;
mod support;
mod versions;
