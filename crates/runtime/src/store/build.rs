//! The build file: what all runs of this image have in common.

use core::iter;

use instrlower_format::raw::WORD;
use instrlower_format::store::build::{EXTENSION, Header, MAGIC};
use instrlower_format::store::{Checksum, VERSION};

use super::directory::Directory;
use crate::image::{IMAGE, Identity, RawProfile};
use crate::os::Result;
use crate::os::buffer::Buffer;
use crate::os::file::Status;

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

/// Writes the file, and its directory, unless they are there.
pub fn describe(profile: &RawProfile, directory: Directory) -> Result<Identity> {
    // Builds that differ only in their code can share the file, so the hash leaves that out.
    let mut identity = profile.identity(iter::empty());
    identity.mix(&header(&identity).to_bytes());
    sections().into_iter().for_each(|bytes| identity.mix(bytes));

    let padded = sections().map(|section| section.len().next_multiple_of(WORD));
    let size = Header::SIZE + identity.size + padded[0] + padded[1] + WORD;
    let name = format_args!("{:016x}.{EXTENSION}", identity.hash);
    let is_there =
        || (directory.with_path(name, Status::of)).is_ok_and(|file| file.is_file_of_size(size));
    if !is_there() {
        directory.make()?;
        let mut contents = contents(profile, &identity)?;
        let outcome = directory.publish(name, |file| file.write_all(contents.bytes()?));
        // Another user may have been first, whose file cannot be replaced.
        if !is_there() {
            outcome?;
        }
    }
    Ok(identity)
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
