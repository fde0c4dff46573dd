//! Reads raw profiles, which instrumented programs write.
//!
//! A file is one or more profiles, with zeros between them. [`instrlower_format::raw`] has the
//! layout of each.

mod addresses;
mod counters;
mod header;
mod mixed_releases;
mod records;
mod table;

pub(crate) use addresses::{VTable, resolve_targets};
use counters::{COUNTERS, Lanes};
pub(crate) use counters::{MAX_RAW_COUNT, check_limit, is_set_timestamp, timestamp_counters};
use header::Header;
pub(crate) use header::has_magic;
pub(crate) use mixed_releases::check_last_counters;

use crate::active::active_records;
use crate::bytes::{ByteOrder, Cursor, WORD};
use crate::error::CORRELATED_UNSUPPORTED;
use crate::limits::MemoryBudget;
use crate::profile::{FunctionTable, Site};
use crate::program_cache::ProgramCache;
use crate::sections::{
    NAMES, RECORDS, VALUE_BLOCKS, VTABLE_NAMES, read_binary_ids, read_value_block,
    read_vtable_names,
};
use crate::{Format, NameHash, Profile, ProfileKind, ReadError};

const BITMAP: &str = "MC/DC bitmap";

pub(crate) fn read(bytes: &[u8], programs: &ProgramCache) -> Result<Vec<Profile>, ReadError> {
    let mut file = RawFile {
        cursor: Cursor::new(bytes, ByteOrder::Little),
        budget: MemoryBudget::for_file(bytes),
        timestamps: Vec::new(),
    };
    let mut profiles = Vec::new();
    while let Some(zeros) = file.cursor.rest().iter().position(|&byte| byte != 0) {
        file.cursor.take(zeros as u64, "padding")?;
        let start = file.cursor.clone();
        let profile = file.read_profile(programs);
        profiles.push(profile.map_err(|error| mixed_releases::diagnose(start).unwrap_or(error))?);
    }
    // A program and its libraries share one clock, so a file has one trace.
    if let Some(last) = profiles.last_mut() {
        last.set_trace(file.timestamps);
    }
    Ok(profiles)
}

/// Reads the profile in a store's build file: one in which nothing has run, and whose array of
/// counters is the counter section, item for item.
pub(crate) fn read_blank(bytes: &[u8], programs: &ProgramCache) -> Result<Profile, ReadError> {
    let bad = |cause| Err(ReadError::malformed("build's profile", cause));
    let mut cursor = Cursor::new(bytes, ByteOrder::Little);
    let Ok([mut profile]) = <[Profile; 1]>::try_from(read(bytes, programs)?) else {
        return bad("there is not exactly one");
    };
    if profile.active.take() != Some(Vec::new()) || !profile.traces.is_empty() {
        return bad("it has counts");
    }
    let header = Header::read(&mut cursor)?;
    cursor.take(header.fields.binary_ids_size, RECORDS)?;
    if !Lanes::new(&header, cursor.rest()).follow_section(&profile.table) {
        return bad("its counters are not aligned");
    }
    profile.lacks_values = false;
    Ok(profile)
}

struct RawFile<'a> {
    cursor: Cursor<'a>,
    budget: MemoryBudget,
    /// When each function first ran, in a temporal profile.
    timestamps: Vec<(u64, NameHash)>,
}

impl RawFile<'_> {
    fn read_profile(&mut self, programs: &ProgramCache) -> Result<Profile, ReadError> {
        let cursor = &mut self.cursor;
        let header = Header::read(cursor)?;
        let fields = &header.fields;
        if fields.record_count == 0 && fields.counter_count > 0 {
            return Err(ReadError::Unsupported(CORRELATED_UNSUPPORTED.into()));
        }
        let binary_ids = read_binary_ids(cursor, fields.binary_ids_size)?;
        let records = cursor.array(fields.record_count, header.record_layout.size, RECORDS)?;
        cursor.take(fields.padding_before_counters, COUNTERS)?;
        let counters = cursor.array(fields.counter_count, header.counter_size(), COUNTERS)?;
        cursor.take(fields.padding_after_counters, COUNTERS)?;
        let bitmaps = cursor.take(fields.bitmap_size, BITMAP)?;
        cursor.take(fields.padding_after_bitmap, BITMAP)?;
        let names = cursor.padded(fields.names_size, NAMES)?;
        let vtables = cursor.array(
            fields.vtable_count,
            header.vtable_record_size(),
            "vtable records",
        )?;
        let vtable_names = cursor.padded(fields.vtable_names_size, VTABLE_NAMES)?;

        let table = table::find_or_decode(programs, &header, records, names, &mut self.budget)?;
        let (mut sites, lacks_value_blocks) = self.read_sites(&table)?;
        addresses::resolve_raw_targets(&header, records, vtables, &table, &mut sites);
        let is_blank = header.is_from_pool && !sites.is_empty() && sites.iter().all(Site::is_empty);
        let lanes = Lanes::new(&header, records);
        if header.kind.contains(ProfileKind::TEMPORAL_PROFILE) {
            self.timestamps
                .extend(counters::timestamps(&header, lanes, &table, counters));
        }
        let mut profile = Profile {
            format: Format::Raw(header.layout.version),
            kind: header.kind,
            counters: counters::read(&header, lanes, &table, counters)?,
            table,
            bitmaps: bitmaps.to_vec(),
            sites,
            binary_ids,
            vtable_names: read_vtable_names(vtable_names, &mut self.budget)?,
            lacks_values: lacks_value_blocks || is_blank,
            ..Profile::default()
        };
        mixed_releases::check_last_record(&header, records, &profile)?;
        profile.active = Some(active_records(&profile));
        Ok(profile)
    }

    /// The value sites, and whether the file lacks the value blocks that would fill them.
    fn read_sites(&mut self, table: &FunctionTable) -> Result<(Vec<Site>, bool), ReadError> {
        let site_count = table
            .records
            .last()
            .map_or(0, |last| last.sites.all().range().end);
        if site_count == 0 {
            return Ok((Vec::new(), false));
        }
        // Continuous mode writes no blocks at all: the file ends, or padding or a profile follows.
        let next = self.cursor.rest().first_chunk::<WORD>();
        if self.cursor.rest().is_empty()
            || next.is_some_and(|word| *word == [0; WORD] || has_magic(word))
        {
            return Ok((vec![Site::new(); site_count], true));
        }
        let mut sites = Vec::with_capacity(site_count);
        for (index, record) in table.records.iter().enumerate() {
            let wanted = record.sites.counts;
            if wanted == [0; 3] {
                continue;
            }
            let found = read_value_block(&mut self.cursor, &mut sites)?;
            if found != wanted {
                let cause = format!(
                    "record {index} has {wanted:?} sites of each kind, and its block {found:?}"
                );
                return Err(ReadError::malformed(VALUE_BLOCKS, cause));
            }
        }
        Ok((sites, false))
    }
}
