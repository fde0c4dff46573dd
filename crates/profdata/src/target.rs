//! Chooses the indexed version, and checks that it suits the data.
//!
//! A version is more than a layout. Clang computes a function's front-end hash the way that the
//! profile's version asks for, and `llvm-cov` reads MC/DC bitmaps likewise. Neither can be
//! converted, so the version has to follow the compilers that made the inputs.

use std::collections::BTreeSet;

use instrlower_format::raw;

use crate::indexed::Layout;
use crate::{Format, Function, FunctionHash, Profile, ProfileKind, ValueKind, WriteError};

const OLDEST_WRITTEN: u32 = 7;
/// The last change to front-end hashes and counters before the one in [`NARROW_HASHES_SINCE`].
const LOGICAL_OPERATORS_SINCE: u32 = 7;
const CURRENT_BITMAPS_SINCE: u32 = 12;
const LOOP_ENTRIES_SINCE: u32 = 12;
/// Front-end hashes have 60 bits, not 64.
const NARROW_HASHES_SINCE: u32 = 13;

/// Each LLVM release, and the indexed version that it writes.
const RELEASES: [(u32, u32); 11] = [
    (12, 7),
    (13, 7),
    (14, 7),
    (15, 8),
    (16, 9),
    (17, 10),
    (18, 11),
    (19, 12),
    (20, 12),
    (21, 12),
    (22, 13),
];

/// The indexed versions of the releases whose programs write this raw version, oldest first.
fn versions_for_raw(raw_version: u32) -> impl Iterator<Item = u32> {
    let writes_it = move |&(release, _): &(u32, u32)| {
        raw::Layout::of_release(release).is_some_and(|layout| layout.version == raw_version)
    };
    RELEASES
        .into_iter()
        .filter(writes_it)
        .map(|(_, version)| version)
}

/// Which indexed version to write. The default is the oldest that suits every compiler that could
/// have made the inputs, and that has a place for all their counts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Target {
    version: Option<u32>,
    llvm_release: Option<u32>,
}

pub(crate) struct Choice {
    pub version: u32,
    /// Whose order of records to follow.
    pub llvm_release: u32,
    pub warnings: Vec<String>,
}

impl Target {
    /// What `llvm-profdata` of this release (12 to 22) writes.
    pub fn for_llvm(release: u32) -> Result<Self, WriteError> {
        let row = RELEASES.iter().find(|&&(known, ..)| known == release);
        let &(.., version) = row.ok_or(WriteError::UnknownRelease(release))?;
        Ok(Self {
            version: Some(version),
            llvm_release: Some(release),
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

    pub(crate) fn choose(self, profile: &Profile, origins: &Origins) -> Result<Choice, WriteError> {
        let needs = needs(profile);
        let version = self.version.unwrap_or_else(|| {
            needs
                .iter()
                .map(|&(_, since)| since)
                .fold(origins.oldest_suitable_version(), u32::max)
        });
        if let Some(&(what, needs)) = needs.iter().find(|&&(_, since)| since > version) {
            return Err(WriteError::VersionTooOld {
                version,
                what,
                needs,
            });
        }
        let mut warnings = origins.misfits(version);
        // A release that has no binary ids cannot miss them.
        if version < Layout::BINARY_IDS_SINCE
            && !profile.binary_ids.is_empty()
            && self.llvm_release.is_none()
        {
            warnings.push(format!("indexed version {version} has no place for binary ids; to keep them, pass --for-llvm with your release (16 or later)"));
        }
        let writers = RELEASES.iter().filter(|&&(.., written)| written <= version);
        let llvm_release = self
            .llvm_release
            .or(writers.map(|&(release, ..)| release).max())
            .expect("some release writes version 7");
        Ok(Choice {
            version,
            llvm_release,
            warnings,
        })
    }
}

/// What the profile holds that early versions cannot, each with the first version that can.
fn needs(profile: &Profile) -> Vec<(&'static str, u32)> {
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
    ];
    features
        .into_iter()
        .filter(|&(present, ..)| present)
        .map(|(_, what, since)| (what, since))
        .collect()
}

/// What the inputs tell of the compilers that made them. Each name is the first such input's.
#[derive(Default)]
pub(crate) struct Origins {
    /// The newest of the versions that the inputs' formats imply.
    implied_version: u32,
    any_wide_hash: bool,
    /// An input whose format allows clang 22 has a hash that looks like an MD5.
    any_digest: bool,
    /// Front-end data that was, beyond reasonable doubt, hashed by clang before 22, by clang 22,
    /// and by clang before 12.
    wide_hashes: Option<String>,
    narrow_hashes: Option<String>,
    obsolete_hashes: Option<String>,
    /// MC/DC bitmaps from LLVM 18, and from later releases.
    first_bitmaps: Option<String>,
    current_bitmaps: Option<String>,
}

fn first(slot: &mut Option<String>, name: &str) {
    slot.get_or_insert_with(|| name.into());
}

impl Origins {
    /// Further runs of a program have the same hashes, so only a `new_program`'s are examined.
    pub fn note(&mut self, name: &str, profile: &Profile, new_program: bool) {
        let version = match profile.format {
            Format::Raw(raw) => versions_for_raw(raw).next(),
            Format::Indexed(version) => Some(version),
            Format::Text => None,
        };
        self.implied_version = self.implied_version.max(version.unwrap_or(0));
        if !profile.bitmaps.is_empty() {
            match version {
                Some(..CURRENT_BITMAPS_SINCE) => first(&mut self.first_bitmaps, name),
                Some(_) => first(&mut self.current_bitmaps, name),
                None => self.implied_version = self.implied_version.max(CURRENT_BITMAPS_SINCE),
            }
        }
        if new_program && profile.kind.is_frontend_instrumentation() {
            self.note_hashes(name, profile);
        }
    }

    fn note_hashes(&mut self, name: &str, profile: &Profile) {
        if matches!(profile.format, Format::Indexed(..LOGICAL_OPERATORS_SINCE)) {
            first(&mut self.obsolete_hashes, name);
        }
        let mut wide = profile
            .functions()
            .filter(|function| function.hash().0 >> 60 != 0)
            .peekable();
        if wide.peek().is_some() {
            self.any_wide_hash = true;
            // rustc writes 64-bit hashes under every version, and nothing computes them again.
            if self.wide_hashes.is_none() && !wide.any(|function| is_rust_symbol(function.name())) {
                first(&mut self.wide_hashes, name);
            }
            return;
        }
        // One older digest in 16 has its top four bits clear, so one alone proves little.
        const CONVINCING_DIGESTS: usize = 2;
        let mut digests = BTreeSet::new();
        for hash in profile
            .functions()
            .map(Function::hash)
            .filter(|&hash| looks_like_digest(hash))
        {
            if digests.insert(hash) && digests.len() == CONVINCING_DIGESTS {
                break;
            }
        }
        let (may_be_narrow, convincing) = match profile.format {
            Format::Indexed(version) => (version >= NARROW_HASHES_SINCE, !digests.is_empty()),
            Format::Raw(raw)
                if versions_for_raw(raw).all(|version| version < NARROW_HASHES_SINCE) =>
            {
                (false, false)
            }
            Format::Raw(_) | Format::Text => (true, digests.len() == CONVINCING_DIGESTS),
        };
        self.any_digest |= may_be_narrow && !digests.is_empty();
        if may_be_narrow && convincing {
            first(&mut self.narrow_hashes, name);
        }
    }

    fn oldest_suitable_version(&self) -> u32 {
        if self.any_digest && !self.any_wide_hash {
            return NARROW_HASHES_SINCE;
        }
        self.implied_version.max(OLDEST_WRITTEN)
    }

    /// A warning for each sort of input that `version` would mislabel.
    fn misfits(&self, version: u32) -> Vec<String> {
        const STALE: &str =
            "-fprofile-instr-use will ignore many of its functions (llvm-cov is not affected)";
        const WRONG: &str = "llvm-cov will report wrong MC/DC results for it";
        let rules = [
            (
                &self.wide_hashes,
                version >= NARROW_HASHES_SINCE,
                "front-end hashes of clang 21 or earlier, which need version 12 or earlier",
                STALE,
            ),
            (
                &self.narrow_hashes,
                version < NARROW_HASHES_SINCE,
                "front-end hashes of clang 22, which need version 13",
                STALE,
            ),
            (
                &self.obsolete_hashes,
                true,
                "front-end hashes from before version 7",
                STALE,
            ),
            (
                &self.first_bitmaps,
                version >= CURRENT_BITMAPS_SINCE,
                "MC/DC bitmaps of LLVM 18, which need version 11",
                WRONG,
            ),
            (
                &self.current_bitmaps,
                version == Layout::BITMAPS_SINCE,
                "MC/DC bitmaps of LLVM 19 or later, which need version 12 or later",
                WRONG,
            ),
        ];
        let warning = |(file, misfits, what, effect): (&Option<String>, bool, &str, &str)| {
            let file = file.as_ref().filter(|_| misfits)?;
            Some(format!(
                "indexed version {version} does not suit {file}, which has {what}: {effect}"
            ))
        };
        rules.into_iter().filter_map(warning).collect()
    }
}

/// Clang hashes a function of up to ten control-flow constructs by packing their codes, 1 to 32,
/// six bits apiece, which all releases do alike. Only a larger function's hash is an MD5.
fn looks_like_digest(FunctionHash(hash): FunctionHash) -> bool {
    const CODE_BITS: usize = 6;
    let mut codes = (0..60)
        .step_by(CODE_BITS)
        .map(|shift| hash >> shift)
        .take_while(|&rest| rest != 0);
    // A small number, such as people type into text profiles, is no digest either.
    hash >> 40 != 0 && !codes.all(|rest| (1..=32).contains(&(rest % (1 << CODE_BITS))))
}

/// Either of rustc's manglings: `_R...`, or `_ZN...17h`, 16 hex digits and `E`.
fn is_rust_symbol(name: &[u8]) -> bool {
    name.starts_with(b"_R")
        || name
            .last_chunk::<20>()
            .is_some_and(|tail| tail.starts_with(b"17h") && tail.ends_with(b"E"))
}
