//! Infers from a profile's format, bitmaps and hashes which compilers could have made it.

use std::collections::BTreeSet;

use super::releases::{
    CURRENT_BITMAPS_SINCE, LOGICAL_OPERATORS_SINCE, NARROW_HASHES_SINCE, version_for_heap_profile,
    versions_for_raw,
};
use crate::profile::{FunctionTable, HashStyle, Provenance};
use crate::{Format, FunctionHash, Profile};

const NARROW_HASH_BITS: usize = 60;
/// One 64-bit digest in 16 has its top four bits clear, so one alone proves little.
const CONVINCING_DIGESTS: usize = 2;

/// Adds what `profile`, from the input `name`, tells of its compiler.
pub(crate) fn gather_provenance(provenance: &mut Provenance, name: &str, profile: &Profile) {
    if let Some(of_merge) = &profile.provenance {
        provenance.extend(of_merge);
        return;
    }
    let version = match profile.format {
        Format::Indexed(version) => Some(version),
        format if profile.heap.is_some() => version_for_heap_profile(format),
        Format::Raw(raw) => versions_for_raw(raw).next(),
        Format::Text => None,
    };
    provenance.implied_version = provenance.implied_version.max(version.unwrap_or(0));
    if !profile.bitmaps.is_empty() {
        match version {
            Some(..CURRENT_BITMAPS_SINCE) => keep_first(&mut provenance.llvm18_bitmaps, name),
            Some(_) => keep_first(&mut provenance.current_bitmaps, name),
            // Text does not say which release numbered its test vectors. Assume a current one.
            None => {
                provenance.implied_version = provenance.implied_version.max(CURRENT_BITMAPS_SINCE)
            }
        }
    }
    if profile.kind.is_frontend_instrumentation() {
        gather_from_hashes(provenance, name, profile);
    }
}

fn gather_from_hashes(provenance: &mut Provenance, name: &str, profile: &Profile) {
    if matches!(profile.format, Format::Indexed(..LOGICAL_OPERATORS_SINCE)) {
        keep_first(&mut provenance.obsolete_hashes, name);
    }
    let table = &profile.table;
    match *table.hash_style.get_or_init(|| hash_style(table)) {
        HashStyle::WideRust => provenance.any_wide_hash = true,
        HashStyle::WideClang => {
            provenance.any_wide_hash = true;
            keep_first(&mut provenance.wide_hashes, name);
        }
        HashStyle::Narrow { digests } => {
            let is_narrow = |version| version >= NARROW_HASHES_SINCE;
            let (allows_clang22, digests_needed) = match profile.format {
                // The version already says so, and one digest shows that it matters.
                Format::Indexed(version) => (is_narrow(version), 1),
                Format::Raw(raw) => (versions_for_raw(raw).any(is_narrow), CONVINCING_DIGESTS),
                Format::Text => (true, CONVINCING_DIGESTS),
            };
            provenance.any_digest |= allows_clang22 && digests > 0;
            if allows_clang22 && digests >= digests_needed {
                keep_first(&mut provenance.narrow_hashes, name);
            }
        }
    }
}

fn keep_first(first: &mut Option<String>, name: &str) {
    first.get_or_insert_with(|| name.into());
}

fn hash_style(table: &FunctionTable) -> HashStyle {
    let mut wide = table
        .records
        .iter()
        .filter(|record| record.hash.0 >> NARROW_HASH_BITS != 0)
        .peekable();
    if wide.peek().is_some() {
        return if wide.any(|record| is_rust_symbol(table.name(record))) {
            HashStyle::WideRust
        } else {
            HashStyle::WideClang
        };
    }
    let mut digests = BTreeSet::new();
    for record in table
        .records
        .iter()
        .filter(|record| looks_like_digest(record.hash))
    {
        digests.insert(record.hash);
        if digests.len() == CONVINCING_DIGESTS {
            break;
        }
    }
    HashStyle::Narrow {
        digests: digests.len(),
    }
}

/// Clang hashes a function of up to ten control-flow constructs by packing their codes, 1 to 32,
/// six bits apiece, which all releases do alike. Only a larger function's hash is an MD5.
fn looks_like_digest(FunctionHash(hash): FunctionHash) -> bool {
    const CODE_BITS: usize = 6;
    let mut codes = (0..NARROW_HASH_BITS)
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
