//! The raw profile format, version by version.
//!
//! A file is in its target's byte order, and holds these sections:
//!
//! | Section | Notes |
//! |---|---|
//! | magic number, [version word](crate::version_word), [`Header`] | words |
//! | binary IDs | for each: its length as a word, and its bytes, padded to a word |
//! | function records | as in the program's image: see [`RecordLayout`] |
//! | counters, then the MC/DC bitmap | as in the image, with the padding that the header gives |
//! | names, vtable records, vtable names | each padded to a word |
//! | value blocks | one for each record that has value sites: see [`empty_value_block`] |

mod header;
mod record;

pub use header::Header;
pub use record::{RecordField, RecordLayout};

/// The size of a word, which is also every section's alignment.
pub const WORD: usize = 8;

/// The first word of a profile whose pointers have 64 bits.
pub const MAGIC_64: u64 = u64::from_be_bytes(*b"\xfflprofr\x81");
/// The first word of a profile whose pointers have 32 bits.
pub const MAGIC_32: u64 = u64::from_be_bytes(*b"\xfflprofR\x81");

/// What one raw version holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Layout {
    /// The number in the version word.
    pub version: u32,
    /// The first LLVM release that writes it.
    pub first_release: u32,
    /// Whether the file lists the build IDs of its program.
    pub binary_ids: bool,
    /// Whether a record's counter and bitmap pointers count from the record itself.
    pub relative_pointers: bool,
    /// Whether there is an MC/DC bitmap.
    pub bitmaps: bool,
    /// Whether there are vtable records, and value sites for vtables.
    pub vtables: bool,
}

#[rustfmt::skip]
const LAYOUTS: [Layout; 5] = [
    Layout { version: 5,  first_release: 11, binary_ids: false, relative_pointers: false, bitmaps: false, vtables: false },
    Layout { version: 7,  first_release: 13, binary_ids: true,  relative_pointers: false, bitmaps: false, vtables: false },
    Layout { version: 8,  first_release: 14, binary_ids: true,  relative_pointers: true,  bitmaps: false, vtables: false },
    Layout { version: 9,  first_release: 18, binary_ids: true,  relative_pointers: true,  bitmaps: true,  vtables: false },
    Layout { version: 10, first_release: 19, binary_ids: true,  relative_pointers: true,  bitmaps: true,  vtables: true },
];

/// The last release whose raw version is known.
const LAST_RELEASE: u32 = 22;

impl Layout {
    /// Every known version, oldest first.
    pub const ALL: [Self; LAYOUTS.len()] = LAYOUTS;

    /// `None` if the version is unknown.
    pub fn of_version(version: u32) -> Option<Self> {
        LAYOUTS.into_iter().find(|layout| layout.version == version)
    }

    /// What an LLVM release writes. `None` if the release is unknown.
    pub const fn of_release(release: u32) -> Option<Self> {
        let mut older = LAYOUTS.as_slice();
        while let [rest @ .., newest] = older {
            if newest.first_release <= release && release <= LAST_RELEASE {
                return Some(*newest);
            }
            older = rest;
        }
        None
    }

    /// The kinds of value site: call targets, memory-operation sizes and, later, vtables.
    pub const fn value_kinds(self) -> usize {
        2 + self.vtables as usize
    }
}

/// The size of a vtable record, which holds a name hash, an address and a 32-bit size.
pub const fn vtable_record_size(pointer_size: usize) -> usize {
    (WORD + pointer_size + 4).next_multiple_of(WORD)
}

/// The value block of a function none of whose sites has seen a value, as 32-bit numbers.
/// `site_counts` has one number for each value kind. A function with no sites has no block.
///
/// A block is its size in bytes and its number of kinds. Then, for each kind that has sites: the
/// kind, the number of sites, and a byte for each site's number of values, padded to a word.
pub fn empty_value_block(
    site_counts: impl Iterator<Item = u16> + Clone,
    mut write: impl FnMut([u32; 2]),
) {
    let kinds = (0..).zip(site_counts).filter(|&(_, sites)| sites != 0);
    let site_words = |sites: u16| u32::from(sites).div_ceil(WORD as u32);
    let words: u32 = kinds.clone().map(|(_, sites)| 1 + site_words(sites)).sum();
    if words == 0 {
        return;
    }
    write([(1 + words) * WORD as u32, kinds.clone().count() as u32]);
    for (kind, sites) in kinds {
        write([kind, sites.into()]);
        (0..site_words(sites)).for_each(|_| write([0, 0]));
    }
}

#[cfg(test)]
mod tests {
    extern crate std;
    use std::vec::Vec;

    use super::*;

    #[test]
    fn each_release_has_its_version() {
        let version = |release| Layout::of_release(release).map(|layout| layout.version);
        let versions = [10, 11, 12, 13, 14, 17, 18, 19, 22, 23].map(version);
        let known = [5, 5, 7, 8, 8, 9, 10, 10].map(Some);
        assert_eq!(versions, [&[None], &known[..], &[None]].concat()[..]);
    }

    #[test]
    fn headers_and_records_have_the_sizes_of_llvms() {
        let sizes = LAYOUTS.map(|layout| {
            let record = |pointer_size| RecordLayout::new(layout, pointer_size).size;
            (Header::size(layout) / WORD, record(8), record(4))
        });
        let expected = [
            (10, 48, 40),
            (11, 48, 40),
            (11, 48, 40),
            (14, 64, 48),
            (16, 64, 48),
        ];
        assert_eq!(sizes, expected);
    }

    #[test]
    fn a_header_reads_as_it_was_written() {
        for layout in LAYOUTS {
            let mut numbers = 1..;
            let header = Header::read(layout, || numbers.next().ok_or(())).unwrap();
            assert!(header.words(layout).eq(1..numbers.start));
            assert_eq!(header.last_value_kind, numbers.start - 1);
        }
    }

    #[test]
    fn an_empty_value_block_lists_only_kinds_with_sites() {
        let block = |sites: [u16; 3]| {
            let mut block = Vec::new();
            empty_value_block(sites.into_iter(), |pair| block.push(pair));
            block
        };
        assert!(block([0, 0, 0]).is_empty());
        let expected = [[48, 2], [0, 9], [0, 0], [0, 0], [2, 1], [0, 0]];
        assert_eq!(block([9, 0, 1]), expected);
    }
}
