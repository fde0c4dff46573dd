//! Chooses the version of the MemProf section, and the fields of its blocks.
//!
//! | Version | What is new |
//! |---|---|
//! | 0 | Hash tables of records and of frames. A record lists the frames of each stack |
//! | 1 | The section begins with its version |
//! | 2 | A hash table of stacks. Blocks may lack fields |
//! | 3 | An array of frames, and a radix tree of stacks |
//! | 4 | The callees of call sites, a summary, and data access profiles |

use std::ops::RangeInclusive;

use super::block::{Field, Schema};
use super::model::HeapProfile;
use crate::WriteError;

pub(super) const VERSION_WORD_SINCE: u32 = 1;
pub(super) const STACK_TABLE_SINCE: u32 = 2;
pub(super) const CHOICE_OF_FIELDS_SINCE: u32 = 2;
pub(super) const RADIX_TREE_SINCE: u32 = 3;
pub(super) const CALLEES_SINCE: u32 = 4;
pub(super) const SUMMARY_SINCE: u32 = 4;
pub(super) const DATA_ACCESS_SINCE: u32 = 4;
pub(super) const NEWEST: u32 = 4;
/// The newest version that all of LLVM 19 to 22 read. The last three write it by default.
#[cfg(feature = "memprof")]
pub(super) const COMMON: u32 = 3;
/// The version of the raw files that LLVM 19 writes. LLVM 17 and 18 write the one before.
pub(crate) const LLVM_19_RAW: u32 = 4;

/// What one LLVM release can do with the section.
struct Release {
    reads: RangeInclusive<u32>,
    writes_by_default: u32,
    /// It rejects a schema with any other.
    fields: Schema,
}

impl Release {
    fn of(release: u32) -> Self {
        let (reads, writes_by_default, last_field) = match release {
            ..=15 => (0..=0, 0, Field::DataTypeId),
            16..=18 => (0..=0, 0, Field::MaxLifetimeAccessDensity),
            19 => (0..=3, 0, Field::AccessHistogram),
            20 => (2..=3, 3, Field::AccessHistogram),
            21.. => (2..=4, 3, Field::AccessHistogram),
        };
        Self {
            reads,
            writes_by_default,
            fields: Schema::up_to(last_field),
        }
    }
}

/// What the user asked for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Request {
    version: Option<u32>,
    pub full_schema: bool,
}

/// How a section is written.
#[derive(Clone, Copy)]
pub(crate) struct Encoding {
    pub(super) version: u32,
    pub(super) schema: Schema,
}

impl Request {
    pub fn with_version(self, version: u32) -> Result<Self, WriteError> {
        if version > NEWEST {
            return Err(WriteError::UnknownMemProfVersion(version));
        }
        Ok(Self {
            version: Some(version),
            ..self
        })
    }

    /// `release` is the one that the user named if `is_named`, and otherwise the newest that writes
    /// the indexed version around the section.
    pub fn choose(
        self,
        profile: &HeapProfile,
        release: u32,
        is_named: bool,
        warnings: &mut Vec<String>,
    ) -> Result<Encoding, WriteError> {
        let known = Release::of(release);
        let contents = newer_contents(profile);
        let needed = contents.iter().map(|&(_, since)| since);
        let suitable = needed.fold(profile.sources.version, u32::max);
        let version = match self.version {
            Some(version) if is_named && !known.reads.contains(&version) => {
                return Err(WriteError::MemProfVersionUnread { version, release });
            }
            Some(version) => version,
            None if is_named => known.writes_by_default,
            None => match release {
                // These indexed versions are for releases that read nothing newer. That of LLVM 18
                // is not among them, since later releases write it under `--write-prev-version`.
                ..=17 => known.writes_by_default,
                // No other release reads the indexed version of LLVM 22.
                22.. if !known.reads.contains(&suitable) => known.writes_by_default,
                _ => suitable,
            },
        };
        let schema = if version < CHOICE_OF_FIELDS_SINCE {
            known.fields
        } else if self.full_schema {
            Schema::FULL
        } else {
            Schema::HOT_COLD.union(profile.sources.chosen_fields)
        };

        for (what, since) in contents.into_iter().filter(|&(_, since)| since > version) {
            warnings.push(format!("MemProf version {version} has no place for {what}, so they were left out; they need --memprof-version={since}"));
        }
        let mut lost = (profile.sources.lost_fields.fields()).filter(|&it| schema.contains(it));
        if let Some(first) = lost.next() {
            let (first, more) = (first.name(), lost.count());
            warnings.push(format!("the heap profile of an indexed input lacks {first} and {more} more of the output's fields, so they were written as 0; merge its raw files instead"));
        }
        Ok(Encoding { version, schema })
    }
}

/// What the profile holds that early versions cannot, each with the first version that can.
fn newer_contents(profile: &HeapProfile) -> Vec<(&'static str, u32)> {
    let mut contents = Vec::new();
    if profile.call_sites().any(|site| !site.callees.is_empty()) {
        contents.push(("the callees of call sites", CALLEES_SINCE));
    }
    if !profile.data_access.is_empty() {
        contents.push(("data access profiles", DATA_ACCESS_SINCE));
    }
    contents
}
