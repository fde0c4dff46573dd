//! The build file: what all runs of this image have in common.

use core::iter;

use instrlower_format::raw::WORD;
use instrlower_format::store::build::{EXTENSION, Header, MAGIC};
use instrlower_format::store::{Checksum, VERSION};

use super::directory::Directory;
use crate::image::{IMAGE, Identity, RawProfile, elf};
use crate::os::buffer::Buffer;
use crate::os::file::Status;
use crate::os::{Errno, Result};

/// The sections that follow the raw profile.
fn sections() -> [&'static [u8]; 2] {
    [IMAGE.share_tables(), IMAGE.vtable_names()]
}

fn header(identity: &Identity) -> Header {
    let [tables, vtable_names] = sections();
    let tables_from = |start: usize| match tables.is_empty() || start == 0 {
        true => 0,
        false => tables.as_ptr().addr().wrapping_sub(start) as u64,
    };
    Header {
        magic: MAGIC,
        version: VERSION,
        hash: identity.hash,
        profile_size: identity.size as u64,
        tables_size: tables.len() as u64,
        vtable_names_size: vtable_names.len() as u64,
        groups_size: IMAGE.group_counters.len() as u64,
        tables_from_counters: tables_from(IMAGE.counters.start),
        tables_from_groups: tables_from(IMAGE.group_counters.start),
    }
}

pub struct Build {
    pub hash: u64,
    pub has_value_sites: bool,
}

/// Linkers make none shorter. A shorter one was typed, and may stay the same from build to build.
const LEAST_DIGEST_SIZE: usize = 8;

/// Builds that differ only in their code can share the file, so no hash needs to read that.
fn hash(profile: &RawProfile, mut outline: Identity) -> u64 {
    outline.mix(&header(&outline).to_bytes());
    if elf::build_id().len() >= LEAST_DIGEST_SIZE {
        // These cost little, and nearly any change to a build shows in them even if its ID is fixed.
        for segment in elf::program_headers() {
            outline.mix(&segment.p_memsz.to_le_bytes());
        }
    } else {
        outline.mix(&profile.identity(iter::empty()).hash.to_le_bytes());
        sections().into_iter().for_each(|bytes| outline.mix(bytes));
    }
    outline.hash
}

/// Writes the file, and its directory, unless they are there.
pub fn describe(profile: &RawProfile, directory: Directory) -> Result<Build> {
    let outline = profile.outline();
    let padded = sections().map(|section| section.len().next_multiple_of(WORD));
    // The size of the file if no function has a value site.
    let least_size = Header::SIZE + outline.size + padded[0] + padded[1] + WORD;
    let hash = hash(profile, outline);
    let name = format_args!("{hash:016x}.{EXTENSION}");
    let find = || {
        let file = directory.with_path(name, Status::of).ok()?;
        (file.is_file && file.size >= least_size).then_some(file.size)
    };
    let write = || {
        directory.make()?;
        let size = profile.identity(iter::empty()).size;
        let mut contents = contents(profile, &Identity { hash, size })?;
        directory.publish(name, |file| file.write_all(contents.bytes()?))?;
        Ok(contents.len())
    };
    let size = match find() {
        Some(size) => size,
        // Another user may have been first, whose file cannot be replaced.
        None => write().or_else(|error: Errno| find().ok_or(error))?,
    };
    // Each function that has one makes the raw profile larger. This spares reading their records.
    let has_value_sites = size > least_size;
    Ok(Build {
        hash,
        has_value_sites,
    })
}

fn contents(profile: &RawProfile, identity: &Identity) -> Result<Buffer> {
    let mut contents = Buffer::default();
    contents.push(&header(identity).to_bytes());
    profile.write(contents.grow(identity.size)?);
    for section in sections() {
        contents.push(section);
        contents.pad_to(WORD);
    }
    let checksum = Checksum::of([contents.bytes()?]);
    contents.push(&checksum.to_le_bytes());
    Ok(contents)
}
