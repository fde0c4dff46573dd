//! Which LLVM release writes which indexed version, and what each version means for the data.

use instrlower_format::raw;

use crate::Format;
use crate::memprof::LLVM_19_RAW;

pub(super) const OLDEST_WRITTEN: u32 = 7;
/// The last change to front-end hashes and counters before the one in [`NARROW_HASHES_SINCE`].
pub(super) const LOGICAL_OPERATORS_SINCE: u32 = 7;
/// MC/DC bitmaps number their test vectors as LLVM 19 does, not as LLVM 18 did.
pub(super) const CURRENT_BITMAPS_SINCE: u32 = 12;
pub(super) const LOOP_ENTRIES_SINCE: u32 = 12;
/// Front-end hashes have 60 bits, not 64.
pub(super) const NARROW_HASHES_SINCE: u32 = 13;

/// Each LLVM release, and the indexed version that it writes.
pub(super) const RELEASES: [(u32, u32); 11] = [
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

/// The indexed version of the oldest release that could have made a heap profile which is not
/// indexed. YAML came with LLVM 20, which writes the same version as 19.
pub(super) fn version_for_heap_profile(format: Format) -> Option<u32> {
    let release = match format {
        Format::Raw(..LLVM_19_RAW) => 17,
        _ => 19,
    };
    let row = RELEASES.into_iter().find(|&(known, _)| known == release);
    row.map(|(_, version)| version)
}

/// The indexed versions of the releases whose programs write this raw version, oldest first.
pub(super) fn versions_for_raw(raw_version: u32) -> impl Iterator<Item = u32> {
    let writes_it = move |&(release, _): &(u32, u32)| {
        raw::Layout::of_release(release).is_some_and(|layout| layout.version == raw_version)
    };
    RELEASES
        .into_iter()
        .filter(writes_it)
        .map(|(_, version)| version)
}
