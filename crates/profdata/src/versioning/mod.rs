//! Chooses the indexed version, and checks that it suits the data.
//!
//! A version is more than a layout. Clang computes a function's front-end hash the way that the
//! profile's version asks for, and `llvm-cov` reads MC/DC bitmaps likewise. Neither can be
//! converted, so the version has to follow the compilers that made the inputs.

mod evidence;
mod releases;

pub(crate) use evidence::gather_provenance;
use releases::{
    CURRENT_BITMAPS_SINCE, LOOP_ENTRIES_SINCE, NARROW_HASHES_SINCE, OLDEST_WRITTEN, RELEASES,
};

use crate::indexed::Layout;
use crate::memprof;
use crate::profile::Provenance;
use crate::{Function, Profile, ProfileKind, ValueKind, WriteError};

/// Which indexed version to write. The default is the oldest that suits every compiler that could
/// have made the inputs, and that has a place for all their counts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Target {
    version: Option<u32>,
    llvm_release: Option<u32>,
    memprof: memprof::Request,
}

pub(crate) struct Choice {
    pub version: u32,
    /// Whose order of records to follow.
    pub llvm_release: u32,
    /// Present if there is a heap profile.
    pub memprof: Option<memprof::Encoding>,
    pub warnings: Vec<String>,
}

impl Target {
    /// What `llvm-profdata` of this release (12 to 22) writes.
    pub fn for_llvm(release: u32) -> Result<Self, WriteError> {
        let row = RELEASES.iter().find(|&&(known, _)| known == release);
        let &(_, version) = row.ok_or(WriteError::UnknownRelease(release))?;
        Ok(Self {
            version: Some(version),
            llvm_release: Some(release),
            ..Self::default()
        })
    }

    /// This target with the given version (7 to 13) in place of its own.
    pub fn with_version(self, version: u32) -> Result<Self, WriteError> {
        if !(OLDEST_WRITTEN..=Layout::NEWEST).contains(&version) {
            return Err(WriteError::UnknownVersion(version));
        }
        Ok(Self {
            version: Some(version),
            ..self
        })
    }

    /// This target with the given version (0 to 4) of the MemProf section.
    pub fn with_memprof_version(self, version: u32) -> Result<Self, WriteError> {
        let memprof = self.memprof.with_version(version)?;
        Ok(Self { memprof, ..self })
    }

    /// This target with every measurement of a heap profile, not only those that compilers use.
    pub fn with_full_memprof_schema(mut self) -> Self {
        self.memprof.full_schema = true;
        self
    }

    pub(crate) fn choose(self, profile: &Profile) -> Result<Choice, WriteError> {
        let provenance = profile
            .provenance
            .as_deref()
            .expect("only merged profiles are written");
        let required = required_versions(profile);
        let version = self.version.unwrap_or_else(|| {
            required
                .iter()
                .map(|&(_, since)| since)
                .fold(oldest_suitable_version(provenance), u32::max)
        });
        if let Some(&(what, needs)) = required.iter().find(|&&(_, since)| since > version) {
            return Err(WriteError::VersionTooOld {
                version,
                what,
                needs,
            });
        }
        let mut warnings = mislabel_warnings(provenance, version);
        // A release that has no binary ids cannot miss them.
        if version < Layout::BINARY_IDS_SINCE
            && !profile.binary_ids.is_empty()
            && self.llvm_release.is_none()
        {
            warnings.push(format!("indexed version {version} has no place for binary ids; to keep them, pass --for-llvm with your release (16 or later)"));
        }
        let writers = RELEASES.iter().filter(|&&(_, written)| written <= version);
        let llvm_release = self
            .llvm_release
            .or(writers.map(|&(release, _)| release).max())
            .expect("some release writes version 7");
        let is_named = self.llvm_release.is_some();
        let memprof = (profile.heap.as_ref())
            .map(|heap| {
                self.memprof
                    .choose(heap, llvm_release, is_named, &mut warnings)
            })
            .transpose()?;
        Ok(Choice {
            version,
            llvm_release,
            memprof,
            warnings,
        })
    }
}

/// What the profile holds that early versions cannot, each with the first version that can.
fn required_versions(profile: &Profile) -> Vec<(&'static str, u32)> {
    let has_vtable_sites = |function: Function| !function.value_sites(ValueKind::VTable).is_empty();
    let has_vtables = !profile.vtable_names.is_empty() || profile.functions().any(has_vtable_sites);
    let has_bitmaps = profile
        .functions()
        .any(|function| !function.bitmap().is_empty());
    let features = [
        (has_vtables, "vtable profiles", Layout::VTABLES_SINCE),
        (
            profile
                .kind
                .contains(ProfileKind::LOOP_ENTRIES_INSTRUMENTATION),
            "loop-entry counters",
            LOOP_ENTRIES_SINCE,
        ),
        (has_bitmaps, "MC/DC bitmaps", Layout::BITMAPS_SINCE),
        (
            profile.kind.contains(ProfileKind::TEMPORAL_PROFILE),
            "temporal traces",
            Layout::TRACES_SINCE,
        ),
        (
            profile.heap.is_some(),
            "MemProf heap profiles",
            Layout::MEMPROF_SINCE,
        ),
    ];
    features
        .into_iter()
        .filter(|&(present, ..)| present)
        .map(|(_, what, since)| (what, since))
        .collect()
}

fn oldest_suitable_version(provenance: &Provenance) -> u32 {
    if provenance.any_digest && !provenance.any_wide_hash {
        return NARROW_HASHES_SINCE;
    }
    provenance.implied_version.max(OLDEST_WRITTEN)
}

/// A warning for each sort of input that `version` would mislabel.
fn mislabel_warnings(provenance: &Provenance, version: u32) -> Vec<String> {
    const STALE: &str =
        "-fprofile-instr-use will ignore many of its functions (llvm-cov is not affected)";
    const WRONG: &str = "llvm-cov will report wrong MC/DC results for it";
    let rules = [
        (
            &provenance.wide_hashes,
            version >= NARROW_HASHES_SINCE,
            "front-end hashes of clang 21 or earlier, which need version 12 or earlier",
            STALE,
        ),
        (
            &provenance.narrow_hashes,
            version < NARROW_HASHES_SINCE,
            "front-end hashes of clang 22, which need version 13",
            STALE,
        ),
        (
            &provenance.obsolete_hashes,
            true,
            "front-end hashes from before version 7",
            STALE,
        ),
        (
            &provenance.llvm18_bitmaps,
            version >= CURRENT_BITMAPS_SINCE,
            "MC/DC bitmaps of LLVM 18, which need version 11",
            WRONG,
        ),
        (
            &provenance.current_bitmaps,
            version == Layout::BITMAPS_SINCE,
            "MC/DC bitmaps of LLVM 19 or later, which need version 12 or later",
            WRONG,
        ),
    ];
    let mut warnings = Vec::new();
    for (file, is_mislabelled, what, effect) in rules {
        if is_mislabelled && let Some(file) = file {
            warnings.push(format!(
                "indexed version {version} does not suit {file}, which has {what}: {effect}"
            ));
        }
    }
    warnings
}
