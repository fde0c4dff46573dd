//! Reads the files of a store, which docs/store-format.md describes.
//!
//! A run file and its build file give the [`Profile`] that a raw file of the same run would. A build
//! is decoded once. Beyond making the profile's arrays, a run then costs what it counted.
//!
//! | Module | Job |
//! |---|---|
//! | `file` | reads a file that may be sparse, and may be changing |
//! | `build`, `cache` | decode a build file, and remember it |
//! | `blocks` | lists and checks the blocks of a run file |
//! | `tables` | derives counts from the group counters of option `share` |
//! | `window` | decodes one thread's counters, packed or not |
//! | `decoder` | puts those two together |
//! | `inheritance`, `precise` | finds what a forked child repeats of its parent's counts |
//! | `counts`, `values` | add up a run's windows, and its value profiles |
//! | `clusters` | finds the functions or tables that a counter belongs to |
//! | `run` | makes a profile of all that |
//! | `by_test` | divides the counts among tests instead |

mod blocks;
mod build;
mod by_test;
mod cache;
mod clusters;
mod counts;
mod decoder;
mod file;
mod inheritance;
mod precise;
mod run;
mod tables;
mod values;
mod window;

use std::fs::{File, Metadata};
use std::path::Path;

use instrlower_format::store::{self as format, VERSION};

use crate::bytes::{ByteOrder, Cursor, WORD};
use crate::program_cache::ProgramCache;
use crate::{Profile, ReadError};

use build::Build;
pub use by_test::{RunByTest, TestCounts};
pub(crate) use file::stored_size;

const HEADER: &str = "header";

/// The two kinds of file in a store.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum FileKind {
    Build,
    Run,
}

impl FileKind {
    /// The kind of a file that begins with these bytes.
    pub fn of_magic(head: &[u8]) -> Option<Self> {
        match u64::from_le_bytes(*head.first_chunk()?) {
            format::build::MAGIC => Some(Self::Build),
            format::run::MAGIC => Some(Self::Run),
            _ => None,
        }
    }

    /// The kind of file to which the runtime gives such a name.
    pub fn of_name(path: &Path) -> Option<Self> {
        let is_number = |text: &str| {
            text.len() == 16
                && (text.bytes()).all(|digit| matches!(digit, b'0'..=b'9' | b'a'..=b'f'))
        };
        let (stem, extension) = path.file_name()?.to_str()?.split_once('.')?;
        match (stem.split_once('-'), extension) {
            (None, format::build::EXTENSION) if is_number(stem) => Some(Self::Build),
            (Some((build, random)), format::run::EXTENSION)
                if is_number(build) && is_number(random) =>
            {
                Some(Self::Run)
            }
            _ => None,
        }
    }

    /// The header that `bytes` begin with. Another version's may have any size, so the version is
    /// checked before the size.
    fn header<const SIZE: usize>(self, bytes: &[u8]) -> Result<&[u8; SIZE], ReadError> {
        let start = Cursor::new(bytes, ByteOrder::Little);
        let mut cursor = start.clone();
        if Self::of_magic(cursor.take(WORD as u64, HEADER)?) != Some(self) {
            let cause = "a store's file does not begin with its magic number";
            return Err(ReadError::malformed(HEADER, cause));
        }
        match cursor.word(HEADER)? {
            1..=VERSION => {}
            0 => return Err(ReadError::malformed(HEADER, "there is no store version 0")),
            newer => {
                return Err(ReadError::Unsupported(format!(
                    "store version {newer} is not supported, only versions 1 to {VERSION}; use a newer instrlower-profdata"
                )));
            }
        }
        let header = start.clone().take(SIZE as u64, HEADER)?;
        Ok(header.try_into().expect("taken to size"))
    }
}

/// Reads `file`, which is open at `path`.
pub(crate) fn read(
    kind: FileKind,
    file: &File,
    path: &Path,
    metadata: &Metadata,
    programs: &ProgramCache,
) -> Result<Profile, ReadError> {
    match kind {
        FileKind::Run => run::read(file, path, programs),
        FileKind::Build => match cache::find_or_read(path, metadata, programs) {
            Ok(build) => Ok(build.profile.clone()),
            // The cache keeps its error for the build's runs, and an error cannot be copied.
            Err(_) => Ok(Build::read(file, programs)?.profile),
        },
    }
}

/// Like [`read`], for the bytes of a build file.
pub(crate) fn parse_build(bytes: &[u8], programs: &ProgramCache) -> Result<Profile, ReadError> {
    Ok(Build::parse(bytes, programs)?.profile)
}
