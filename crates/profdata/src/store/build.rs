//! Decodes and checks a build file, and indexes it for its runs.

use std::fs::File;
use std::sync::OnceLock;

use instrlower_format::store::Checksum;
use instrlower_format::store::build::Header;
use instrlower_format::version_word;

use super::clusters::Clusters;
use super::precise::Repeats;
use super::tables::{TABLES, Tables};
use super::{FileKind, HEADER, file};
use crate::bytes::{ByteOrder, Cursor, WORD};
use crate::limits::{MemoryBudget, check_file_size};
use crate::profile::{Origin, Record, Span};
use crate::program_cache::ProgramCache;
use crate::sections::{VTABLE_NAMES, read_vtable_names};
use crate::{Profile, ProfileKind, ReadError, raw};

const BUILD_FILE: &str = "build file";

pub(super) struct Build {
    pub hash: u64,
    /// The image's profile, in which nothing has run. Its counters are the whole counter section.
    pub profile: Profile,
    /// In bytes.
    pub groups_size: u64,
    pub tables: Tables,
    /// The function records, by the indexes of their counters, timestamps included.
    pub records_by_counter: Clusters,
    /// The same, by the bytes of their bitmaps.
    pub records_by_bitmap: Clusters,
    /// For each word of the counter section, in a temporal profile.
    is_timestamp: Vec<bool>,
    repeats: OnceLock<Repeats>,
}

impl Build {
    pub fn read(file: &File, programs: &ProgramCache) -> Result<Self, ReadError> {
        const HOLLOW: &str =
            "a build file's pages of zeros are over 100 times its other bytes plus 128 MiB";
        let mut head = [0; Header::SIZE];
        let length = file.metadata()?.len();
        read_header(file::read_up_to(file, 0, &mut head)?, length)?;
        // The counters are zeros, and come after the records that need them.
        let most_zeros = |others| 100 * others + (128 << 20);
        let bytes = file::read_unless_hollow(file, 0..length, BUILD_FILE, most_zeros)?;
        Self::parse(&bytes.ok_or(ReadError::TooLarge(HOLLOW))?, programs)
    }

    pub fn parse(bytes: &[u8], programs: &ProgramCache) -> Result<Self, ReadError> {
        let header = read_header(bytes, bytes.len() as u64)?;
        let mut cursor = Cursor::new(bytes, ByteOrder::Little);
        cursor.take(Header::SIZE as u64, HEADER)?;
        let profile = cursor.padded(header.profile_size, BUILD_FILE)?;
        let tables = cursor.padded(header.tables_size, TABLES)?;
        let vtable_names = cursor.padded(header.vtable_names_size, VTABLE_NAMES)?;
        if Checksum::of([&bytes[..cursor.position()]]) != cursor.word(BUILD_FILE)? {
            return Err(ReadError::malformed(BUILD_FILE, "its checksum is wrong"));
        }

        let mut budget = MemoryBudget::for_file(bytes);
        budget.spend(header.groups_size)?;
        let profile = Profile {
            origin: Origin::Build,
            vtable_names: read_vtable_names(vtable_names, &mut budget)?,
            ..raw::read_blank(profile, programs)?
        };
        if profile.kind.contains(ProfileKind::SINGLE_BYTE_COVERAGE) && !tables.is_empty() {
            let cause = "one-byte counters cannot be derived";
            return Err(ReadError::malformed(TABLES, cause));
        }
        let tables = Tables::new(tables, &header, profile.counters.len())?;
        Ok(Self::indexed(&header, profile, tables))
    }

    fn indexed(header: &Header, profile: Profile, tables: Tables) -> Self {
        let records = profile.table.records.iter();
        let positions = |span: Span| span.start.into()..span.range().end as u64;
        let timestamp_len = raw::timestamp_counters(profile.kind);
        let with_timestamp = |record: &Record| {
            u64::from(record.counters.start - timestamp_len)..positions(record.counters).end
        };
        let mut build = Self {
            hash: header.hash,
            groups_size: header.groups_size,
            tables,
            records_by_counter: Clusters::new(records.clone().map(with_timestamp)),
            records_by_bitmap: Clusters::new(records.map(|record| positions(record.bitmap))),
            is_timestamp: Vec::new(),
            repeats: OnceLock::new(),
            profile,
        };
        if timestamp_len > 0 {
            let mut is_timestamp = vec![false; build.counters_size() as usize / WORD];
            let records = build.profile.table.records.iter();
            for word in records.filter_map(|record| build.timestamp_word(record)) {
                is_timestamp[word] = true;
            }
            build.is_timestamp = is_timestamp;
        }
        build
    }

    /// Only a run that has forked needs this.
    pub fn repeats(&self) -> &Repeats {
        (self.repeats).get_or_init(|| Repeats::new(&self.profile.table))
    }

    /// In bytes.
    pub fn counter_size(&self) -> usize {
        version_word::counter_size(self.profile.kind.bits())
    }

    /// The size of the counter section, in bytes.
    pub fn counters_size(&self) -> u64 {
        (self.profile.counters.len() * self.counter_size()) as u64
    }

    /// Which word of the counter section says when this function first ran. The runtime keeps no
    /// timestamp that is not aligned, as in an object that was built without them.
    pub fn timestamp_word(&self, record: &Record) -> Option<usize> {
        let offset = record.counters.start as usize * self.counter_size();
        let is_temporal = self.profile.kind.contains(ProfileKind::TEMPORAL_PROFILE);
        (is_temporal && offset.is_multiple_of(WORD)).then(|| offset / WORD - 1)
    }

    pub fn is_timestamp(&self, word: usize) -> bool {
        self.is_timestamp.get(word) == Some(&true)
    }
}

/// Reads the header from the first bytes of a file, and checks it against the file's `length`.
fn read_header(head: &[u8], length: u64) -> Result<Header, ReadError> {
    let header = Header::from_bytes(FileKind::Build.header(head)?);
    let parts = [
        header.profile_size,
        header.tables_size,
        header.vtable_names_size,
    ];
    let size = (parts.into_iter())
        .map(|size| size.div_ceil(WORD as u64).saturating_mul(WORD as u64))
        .fold((Header::SIZE + WORD) as u64, u64::saturating_add);
    file::check_within(0..size, length, BUILD_FILE)?;
    if length > size {
        let cause = format!("it should have {size} bytes, and has {length}");
        return Err(ReadError::malformed(BUILD_FILE, cause));
    }
    check_file_size(size)?;
    Ok(header)
}
