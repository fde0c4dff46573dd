//! Makes a profile of a run file and its build.

use std::collections::BTreeSet;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::{Duration, UNIX_EPOCH};

use instrlower_format::store::run::{EXITED, Kind};

use super::blocks::{self, Listing};
use super::cache;
use super::counts::Counts;
use super::values::Values;
use crate::profile::Origin;
use crate::program_cache::ProgramCache;
use crate::{Process, Profile, ReadError, Run, raw};

/// The number of the process that loaded the image.
const FIRST_PROCESS: u64 = 0;

pub(super) fn read(
    file: &File,
    path: &Path,
    programs: &ProgramCache,
) -> Result<Profile, ReadError> {
    let listing = Listing::read(file)?;
    let build = cache::build_beside(path, listing.header.build, programs)?;
    let blank = &build.profile;
    let counts = Counts::read(file, &listing, &build)?;
    if counts.is_doubtful {
        raw::check_limit(&blank.table, &counts.counters)?;
    }
    let values = Values::read(&listing, blank)?;

    let mut active = values.active_records;
    active.extend(counts.active_records(&build));
    active.sort_unstable();
    active.dedup();
    let timestamps = counts.timestamps(&build);
    let mut profile = Profile {
        format: blank.format,
        kind: blank.kind,
        table: blank.table.clone(),
        counters: counts.counters,
        bitmaps: counts.bitmaps,
        sites: values.sites,
        active: Some(active),
        binary_ids: blank.binary_ids.clone(),
        vtable_names: blank.vtable_names.clone(),
        lacks_values: !blank.sites.is_empty() && lacks_values(&listing),
        origin: Origin::Run(Box::new(describe(&listing)?)),
        ..Profile::default()
    };
    raw::check_last_counters(&profile)?;
    profile.set_trace(timestamps);
    Ok(profile)
}

/// Whether the run has no values although it may have seen some. A process that has seen none saves none.
fn lacks_values(listing: &Listing) -> bool {
    let mut processes = listing.processes.values();
    let mut blocks = processes.clone().flat_map(|process| &process.blocks);
    !blocks.any(|block| block.kind == Kind::Values)
        && (listing.processes.is_empty() || !processes.all(blocks::Process::has_saved))
}

pub(super) fn describe(listing: &Listing) -> Result<Run, ReadError> {
    let process = |process: &blocks::Process| Process {
        id: process.detail().id.into(),
        exited: process.has_state(EXITED),
    };
    let children = listing.processes.range(FIRST_PROCESS + 1..);
    let mut tests = BTreeSet::new();
    for block in listing.processes.values().flat_map(|it| it.switches()) {
        tests.extend(Some(block.as_switch()?.0.test).filter(|name| !name.is_empty()));
    }
    Ok(Run {
        tests: tests.into_iter().map(Vec::from).collect(),
        image: path_of(&listing.path),
        start_time: UNIX_EPOCH + Duration::from_nanos(listing.header.start_time),
        first_process: listing.processes.get(&FIRST_PROCESS).map(process),
        children: children.map(|(_, child)| process(child)).collect(),
    })
}

#[cfg(unix)]
fn path_of(bytes: &[u8]) -> PathBuf {
    <std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(bytes).into()
}

#[cfg(not(unix))]
fn path_of(bytes: &[u8]) -> PathBuf {
    String::from_utf8_lossy(bytes).into_owned().into()
}
