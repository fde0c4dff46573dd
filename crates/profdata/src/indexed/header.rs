//! What each indexed version holds, and the header that says where.

use instrlower_format::version_word;

use crate::bytes::{Cursor, Put, WORD};
use crate::{ProfileKind, ReadError};

const MAGIC: [u8; WORD] = *b"\xfflprofi\x81";
const HEADER: &str = "header";
const MD5_HASH_TYPE: u64 = 0;

/// Whether `bytes` begin with the magic number, or are a truncated one.
pub(crate) fn has_magic(bytes: &[u8]) -> bool {
    MAGIC.starts_with(&bytes[..bytes.len().min(WORD)])
}

/// A part of the file that the header gives an offset for. Absent ones have offset 0.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Section {
    Table,
    MemProf,
    BinaryIds,
    Traces,
    VTableNames,
}

/// Each section with the version that added it, in the order of the header's offsets.
const SECTIONS: [(Section, u32); 5] = [
    (Section::Table, 1),
    (Section::MemProf, Layout::MEMPROF_SINCE),
    (Section::BinaryIds, Layout::BINARY_IDS_SINCE),
    (Section::Traces, Layout::TRACES_SINCE),
    (Section::VTableNames, Layout::VTABLES_SINCE),
];

/// What one indexed version holds.
#[derive(Clone, Copy)]
pub(crate) struct Layout {
    pub version: u32,
    /// Records give their counter count, so that a name can have several.
    pub counter_counts: bool,
    pub value_blocks: bool,
    pub summary: bool,
    pub bitmaps: bool,
}

impl Layout {
    pub const MEMPROF_SINCE: u32 = 8;
    pub const BINARY_IDS_SINCE: u32 = 9;
    pub const TRACES_SINCE: u32 = 10;
    pub const BITMAPS_SINCE: u32 = 11;
    pub const VTABLES_SINCE: u32 = 12;
    pub const NEWEST: u32 = 13;

    pub fn of(version: u32) -> Self {
        Self {
            version,
            counter_counts: version >= 2,
            value_blocks: version >= 3,
            summary: version >= 4,
            bitmaps: version >= Self::BITMAPS_SINCE,
        }
    }

    pub fn sections(self) -> impl Iterator<Item = Section> {
        SECTIONS
            .into_iter()
            .filter(move |&(_, since)| since <= self.version)
            .map(|(section, _)| section)
    }

    pub fn has(self, section: Section) -> bool {
        self.sections().any(|present| present == section)
    }
}

pub(super) struct Header {
    pub layout: Layout,
    pub kind: ProfileKind,
    /// Where the run of section offsets begins.
    offsets_position: usize,
    offsets: [u64; SECTIONS.len()],
}

impl Header {
    pub fn read(cursor: &mut Cursor) -> Result<Self, ReadError> {
        cursor.take(MAGIC.len() as u64, HEADER)?;
        let word = cursor.word(HEADER)?;
        let version = version_word::version(word);
        if !(1..=Layout::NEWEST).contains(&version) {
            let cause = format!(
                "indexed version {version} is not supported, only 1 to {}",
                Layout::NEWEST
            );
            return Err(ReadError::Unsupported(cause));
        }
        let kind = ProfileKind::from_version_word(word)?;
        let _unused = cursor.word(HEADER)?;
        let hash_type = cursor.word(HEADER)?;
        if hash_type != MD5_HASH_TYPE {
            return Err(ReadError::Unsupported(format!(
                "name hash type {hash_type} is not supported"
            )));
        }
        let mut header = Self::unfilled(Layout::of(version), kind, cursor.position());
        for section in header.layout.sections() {
            header.offsets[section as usize] = cursor.word(HEADER)?;
        }
        if kind.contains(ProfileKind::MEMPROF) != (header.offset(Section::MemProf) != 0) {
            let cause = "it has only one of the MemProf flag and the MemProf section's offset";
            return Err(ReadError::malformed(HEADER, cause));
        }
        Ok(header)
    }

    /// Writes the fixed fields, and reserves the offsets for [`Header::finish`] to fill.
    pub fn begin(out: &mut Vec<u8>, layout: Layout, kind: ProfileKind) -> Self {
        out.extend_from_slice(&MAGIC);
        out.put_word(u64::from(layout.version) | kind.bits());
        out.put_word(0);
        out.put_word(MD5_HASH_TYPE);
        let header = Self::unfilled(layout, kind, out.len());
        layout.sections().for_each(|_| out.put_word(0));
        header
    }

    /// Notes where a section begins. False if this version has no such section.
    pub fn open(&mut self, section: Section, offset: usize) -> bool {
        self.offsets[section as usize] = offset as u64;
        self.layout.has(section)
    }

    pub fn finish(self, out: &mut Vec<u8>) {
        for (index, section) in self.layout.sections().enumerate() {
            out.patch_word(self.offsets_position + index * WORD, self.offset(section));
        }
    }

    pub fn offset(&self, section: Section) -> u64 {
        self.offsets[section as usize]
    }

    fn unfilled(layout: Layout, kind: ProfileKind, offsets_position: usize) -> Self {
        Self {
            layout,
            kind,
            offsets_position,
            offsets: [0; SECTIONS.len()],
        }
    }
}
