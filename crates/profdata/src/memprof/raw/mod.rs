//! Raw MemProf files, which a program built with `-fmemory-profile` writes.
//!
//! They hold addresses, so they mean nothing without that program's debug information. `dump` reads
//! a file, `binary` finds the frames at its addresses, with `elf` and `dwarf`, and `records` sorts
//! the result by function. `show` prints it.

mod binary;
mod dump;
mod dwarf;
mod elf;
mod records;
mod show;

use std::sync::Arc;

pub(crate) use binary::ProfiledBinary;
use dump::{Run, Segment};
pub(super) use show::write;

use super::block::Schema;
use super::version;
use crate::{Format, Profile, ReadError};

/// What a raw file has beyond its records. It is shown, and no other format has a place for it.
#[derive(Clone, Debug)]
pub(super) struct RawDetails {
    version: u32,
    segments: Vec<Segment>,
    /// For each block, the number of accesses to each part of the allocation, if that was recorded.
    histograms: Vec<Vec<u64>>,
    /// Knows the functions' names.
    binary: Arc<ProfiledBinary>,
}

pub(crate) fn read(
    bytes: &[u8],
    binary: Option<&Arc<ProfiledBinary>>,
) -> Result<Profile, ReadError> {
    let run = Run::read(bytes)?;
    let Some(binary) = binary else {
        let build_id = run.program_build_id();
        return Err(ReadError::NoProfiledBinary { build_id });
    };
    let raw_version = run.version;
    let mut profile = records::build(run, binary)?;
    profile.sources.fields = Schema::FULL;
    if raw_version >= version::LLVM_19_RAW {
        profile.sources.version = version::COMMON;
    }
    Ok(profile.into_profile(Format::Raw(raw_version)))
}

/// A build id as tools print it.
fn hexadecimal(build_id: &[u8]) -> String {
    build_id.iter().map(|byte| format!("{byte:02x}")).collect()
}
