//! From paths to profiles: finding the files of a merge, and reading them in parallel.

mod discover;
mod load;

pub use discover::{Input, TEMPORARY_FILE_PREFIX};
pub use load::Loaded;
