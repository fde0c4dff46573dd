//! Where things are in a *window*: the whole pages in which one thread counts.
//!
//! A window is laid out like the pages of a raw profile that hold its counters and bitmap. So a pool
//! file can take its place while functions keep its bias in registers.

use core::ops::Range;

use instrlower_format::raw::WORD;

use super::ledger::Counts;
use crate::image::{IMAGE, RawProfile, Section};
use crate::os::memory::{View, page_size};

/// A section of the image, and the offset of its copy in a window.
#[derive(Clone, Copy)]
struct Part {
    section: Section,
    offset: usize,
}

impl Part {
    fn end(self) -> usize {
        self.offset + self.section.len()
    }

    fn in_words(self) -> Range<usize> {
        match self.section.is_empty() {
            true => 0..0,
            false => self.offset / WORD..self.end().div_ceil(WORD),
        }
    }

    fn of(self, window: View<'_>) -> View<'_> {
        window.part(self.offset, self.section.len())
    }

    fn bias(self, window: usize) -> usize {
        (window + self.offset).wrapping_sub(self.section.start)
    }
}

#[derive(Clone, Copy)]
pub struct WindowLayout {
    counters: Part,
    groups: Part,
    bitmap: Part,
    len: usize,
}

impl WindowLayout {
    pub fn of_image() -> Self {
        let in_file = RawProfile::of_image().map_or(0, |profile| profile.counters_offset());
        let sections = [IMAGE.counters, IMAGE.group_counters, IMAGE.bitmap];
        Self::new(sections, in_file, page_size())
    }

    fn new([counters, groups, bitmap]: [Section; 3], counters_in_file: usize, page: usize) -> Self {
        let (counters_offset, groups_offset) = if groups.is_empty() {
            (counters_in_file % page, 0)
        } else if counters.is_empty() {
            (0, 0)
        } else {
            // One bias serves both sections, so they keep their distance.
            let base = counters.start.min(groups.start) / page * page;
            (counters.start - base, groups.start - base)
        };
        let part = |section, offset| Part { section, offset };
        let (counters, groups) = (part(counters, counters_offset), part(groups, groups_offset));
        let bitmap = part(
            bitmap,
            counters.end().max(groups.end()).next_multiple_of(WORD),
        );
        Self {
            counters,
            groups,
            bitmap,
            len: bitmap.end().max(1).next_multiple_of(page),
        }
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn counts<'a>(&self, window: View<'a>) -> Counts<'a> {
        Counts {
            counters: self.counters.of(window),
            bitmap: self.bitmap.of(window),
        }
    }

    /// Where the counters, the group counters and the bitmap begin.
    pub fn offsets(&self) -> [usize; 3] {
        [self.counters, self.groups, self.bitmap].map(|part| part.offset)
    }

    /// The counters and the group counters, each with its offset, in the order in which they lie.
    pub fn counter_parts<'a>(&self, window: View<'a>) -> [(usize, View<'a>); 2] {
        let [counters, groups] = [self.counters, self.groups].map(|it| (it.offset, it.of(window)));
        match counters.0 <= groups.0 {
            true => [counters, groups],
            false => [groups, counters],
        }
    }

    /// The indexes of each part's words, in the order in which they lie.
    pub fn parts_in_words(&self) -> [Range<usize>; 3] {
        let [counters, groups, bitmap] =
            [self.counters, self.groups, self.bitmap].map(Part::in_words);
        match counters.start <= groups.start {
            true => [counters, groups, bitmap],
            false => [groups, counters, bitmap],
        }
    }

    /// The indexes of the words that hold one-byte counters.
    pub fn inverted_words(&self) -> Range<usize> {
        match Counts::have_byte_counters() {
            true => self.counters.in_words(),
            false => 0..0,
        }
    }

    /// All three parts, as whole words. In a `.profraw` file, the rest of the window is not counts.
    pub fn counted_words<'a>(&self, window: View<'a>) -> View<'a> {
        let start = match self.groups.section.is_empty() {
            true => self.counters.offset,
            false => self.counters.offset.min(self.groups.offset) / WORD * WORD,
        };
        window.part(start, self.bitmap.end().next_multiple_of(WORD) - start)
    }

    pub fn groups<'a>(&self, window: View<'a>) -> View<'a> {
        self.groups.of(window)
    }

    /// What takes the address of a counter or a group counter into the window at this address.
    pub fn counter_bias(&self, window: usize) -> usize {
        match self.counters.section.is_empty() {
            true => self.groups.bias(window),
            false => self.counters.bias(window),
        }
    }

    pub fn bitmap_bias(&self, window: usize) -> usize {
        self.bitmap.bias(window)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const PAGE_SIZES: [usize; 3] = [1 << 12, 1 << 14, 1 << 16];

    fn section(start: usize, len: usize) -> Section {
        let end = start + len;
        Section { start, end }
    }

    #[test]
    fn without_groups_a_window_is_a_files_pages() {
        let sections = [
            section(0x9008, 70_001),
            Section::default(),
            section(0x30, 5),
        ];
        for page in PAGE_SIZES {
            let in_file = 0x2_5ff8;
            let layout = WindowLayout::new(sections, in_file, page);
            let first_page = in_file / page * page;
            assert_eq!(first_page + layout.counters.offset, in_file);
            assert_eq!(first_page + layout.bitmap.offset, in_file + 70_008);
            assert_eq!(
                first_page + layout.len,
                (in_file + 70_013).next_multiple_of(page)
            );
        }
    }

    #[test]
    fn one_bias_takes_counters_and_groups_into_the_window() {
        let (low, high, window) = (section(0x7_1ff8, 800), section(0x9_0010, 16), 0x100_0000);
        for page in PAGE_SIZES {
            for [counters, groups] in [[low, high], [high, low], [Section::default(), low]] {
                let layout = WindowLayout::new([counters, groups, section(0x40, 9)], 136, page);
                let bias = layout.counter_bias(window);
                for part in [layout.counters, layout.groups] {
                    let biased = part.section.start.wrapping_add(bias);
                    assert!(part.section.is_empty() || biased == window + part.offset);
                    assert!(part.end() <= layout.bitmap.offset);
                }
                assert_eq!(
                    0x40 + layout.bitmap_bias(window),
                    window + layout.bitmap.offset
                );
                assert!(layout.bitmap.end() <= layout.len && layout.len.is_multiple_of(page));
            }
        }
    }
}
