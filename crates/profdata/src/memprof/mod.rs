//! MemProf heap profiles: how the memory of each allocation was used, by calling context.
//!
//! | Module | Job |
//! |---|---|
//! | `model`, `block`, `stacks`, `data_access` | The data, which every reader makes |
//! | `read` | Tells the next two by their content |
//! | `raw` | What a program writes, and its symbolisation |
//! | `yaml` | The form that people write, and that `show --memory` prints |
//! | `indexed` | The section of an indexed profile, which compilers read |
//! | `symbol_names` | The names by which a profile knows functions and data |
//! | `merge`, `summary` | Adding profiles up, and their totals |
//! | `version` | Which version of the section to write, and with which fields |
//!
//! `raw` and `yaml` need the feature `memprof`.

mod block;
mod data_access;
pub(crate) mod indexed;
mod merge;
mod model;
#[cfg(feature = "memprof")]
mod raw;
mod read;
mod stacks;
mod summary;
#[cfg(feature = "memprof")]
mod symbol_names;
mod version;
#[cfg(feature = "memprof")]
mod yaml;

pub(crate) use merge::HeapMerger;
pub(crate) use model::HeapProfile;
pub(crate) use read::{HeapReader, has_raw_magic, is_yaml};
pub(crate) use version::{Encoding, LLVM_19_RAW, Request};

/// Prints a profile in the layout that `llvm-profdata show --memory` has for its format.
#[cfg(feature = "memprof")]
pub(crate) fn show(out: &mut dyn std::io::Write, profile: &HeapProfile) -> std::io::Result<()> {
    match &profile.raw {
        Some(details) => raw::write(out, profile, details),
        None => yaml::write(out, profile),
    }
}
