//! Decodes a window, packed or not, into the entries that say that something has run.

use std::ops::Range;

use instrlower_format::store::packed;
use instrlower_format::store::run::Header;

use super::HEADER;
use super::blocks::{BLOCKS, Block};
use super::build::Build;
use super::file::{Scanner, Stretch};
use super::tables::Group;
use crate::bytes::WORD;
use crate::{ProfileKind, ReadError, raw};

/// Something that a thread has recorded. Positions count from the start of their section.
pub(super) enum Entry {
    /// A source counter that is not 0.
    Sum {
        index: usize,
        count: u64,
    },
    /// A one-byte counter whose code has run.
    Covered {
        index: usize,
    },
    /// A timestamp that is set.
    Timestamp {
        word: usize,
        time: u64,
    },
    Group(Group),
    /// A byte of the MC/DC bitmap that is not 0.
    Bits {
        index: usize,
        bits: u8,
    },
}

/// Decodes the windows of one run.
pub(super) struct Windows<'a> {
    build: &'a Build,
    size: u64,
    /// Where a window has each section, in bytes.
    counters: Range<u64>,
    groups: Range<u64>,
    bitmap: Range<u64>,
    /// The words that hold one-byte counters, in which a zero does not mean that nothing has run.
    inverted: Range<u64>,
    /// Those of them that were a hole in some window.
    inverted_holes: Vec<Range<u64>>,
}

impl<'a> Windows<'a> {
    /// Checks that the windows which `header` describes fit the build.
    pub fn new(header: &Header, build: &'a Build) -> Result<Self, ReadError> {
        let misfit = |cause: String| {
            ReadError::malformed(HEADER, format!("its windows do not fit the build: {cause}"))
        };
        let size = header.window_size;
        if !size.is_multiple_of(WORD as u64) {
            return Err(misfit(format!("{size} bytes are not whole words")));
        }
        let place = |name: &str, offset: u64, len: u64, alignment: usize| match len {
            0 => Ok(0..0),
            _ if offset.is_multiple_of(alignment as u64) && len <= size.saturating_sub(offset) => {
                Ok(offset..offset + len)
            }
            _ => Err(misfit(format!(
                "{len} bytes of {name} cannot be at offset {offset} of {size}"
            ))),
        };
        let profile = &build.profile;
        let alignment = match profile.kind.contains(ProfileKind::TEMPORAL_PROFILE) {
            true => WORD,
            false => build.counter_size(),
        };
        let (counters_size, bitmap_size) = (build.counters_size(), profile.bitmaps.len() as u64);
        let counters = place("counters", header.counters_offset, counters_size, alignment)?;
        let groups = place("groups", header.groups_offset, build.groups_size, WORD)?;
        let bitmap = place("bitmap", header.bitmap_offset, bitmap_size, WORD)?;
        let mut parts = [&counters, &groups, &bitmap].map(words_of);
        parts.sort_by_key(|part| (part.start, part.end));
        if !parts.is_sorted_by(|earlier, later| earlier.end <= later.start) {
            return Err(misfit("their sections overlap".into()));
        }
        Ok(Self {
            build,
            size,
            inverted: packed::inverted_words(profile.kind.bits(), counters.clone()),
            counters,
            groups,
            bitmap,
            inverted_holes: Vec::new(),
        })
    }

    /// Visits what a packed window in `block` holds. Group counters come by ascending index.
    pub fn unpack(
        &self,
        block: &Block,
        packed: &[u8],
        visit: &mut impl FnMut(Entry),
    ) -> Result<(), ReadError> {
        for word in packed::unpack(packed) {
            let (index, word) = (word.ok())
                .filter(|&(index, word)| index < self.size / WORD as u64 && word != 0)
                .ok_or_else(|| block.malformed("is not a packed window of this run"))?;
            self.decode(index, word ^ self.blank(index), visit);
        }
        Ok(())
    }

    /// The same for a window that is not packed, but for what [`Windows::finish`] visits.
    pub fn scan(
        &mut self,
        block: &Block,
        scanner: &mut Scanner,
        visit: &mut impl FnMut(Entry),
    ) -> Result<(), ReadError> {
        if block.fields.contents_size != self.size {
            return Err(block.malformed("is not the size of this run's windows"));
        }
        for part in [&self.counters, &self.groups, &self.bitmap].map(words_of) {
            let in_file = |word: u64| block.extent.start + word * WORD as u64;
            let blank = self.blank(part.start);
            let range = in_file(part.start)..in_file(part.end);
            scanner.scan(range, BLOCKS, |stretch| match stretch {
                Stretch::Data { start, words } => {
                    for (index, &word) in (part.start + start..).zip(words) {
                        let word = u64::from_le_bytes(word);
                        if word != blank {
                            self.decode(index, word, visit);
                        }
                    }
                }
                Stretch::Hole(hole) if blank != 0 => {
                    (self.inverted_holes).push(part.start + hole.start..part.start + hole.end);
                }
                Stretch::Hole(_) => {}
            })?;
        }
        Ok(())
    }

    /// Visits the one-byte counters that were in holes: those are zeros, which mean covered. Each is
    /// visited once, however many windows had a hole there.
    pub fn finish(&mut self, visit: &mut impl FnMut(Entry)) {
        self.inverted_holes.sort_unstable_by_key(|hole| hole.start);
        let mut done = 0;
        for hole in std::mem::take(&mut self.inverted_holes) {
            (hole.start.max(done)..hole.end).for_each(|index| self.decode(index, 0, visit));
            done = done.max(hole.end);
        }
    }

    /// What the word with this index holds before anything has run.
    fn blank(&self, index: u64) -> u64 {
        match self.inverted.contains(&index) {
            true => u64::MAX,
            false => 0,
        }
    }

    /// Visits what one word of a window says. It is not blank.
    #[inline]
    fn decode(&self, index: u64, word: u64, visit: &mut impl FnMut(Entry)) {
        let offset = index * WORD as u64;
        let bytes_in = |section: &Range<u64>| {
            let Range { start, end } = *section;
            let bytes = (offset..).zip(word.to_le_bytes());
            bytes
                .filter(move |(offset, _)| (start..end).contains(offset))
                .map(move |(offset, byte)| ((offset - start) as usize, byte))
        };
        if words_of(&self.counters).contains(&index) {
            let index = (index - self.counters.start / WORD as u64) as usize;
            if self.build.is_timestamp(index) {
                if raw::is_set_timestamp(word) {
                    let (word, time) = (index, word);
                    visit(Entry::Timestamp { word, time });
                }
            } else if self.inverted.is_empty() {
                visit(Entry::Sum { index, count: word });
            } else {
                let cleared = bytes_in(&self.counters).filter(|&(_, byte)| byte == 0);
                cleared.for_each(|(index, _)| visit(Entry::Covered { index }));
            }
        } else if self.groups.contains(&offset) {
            let index = (offset - self.groups.start) / WORD as u64;
            visit(Entry::Group(Group { index, count: word }));
        } else {
            let set = bytes_in(&self.bitmap).filter(|&(_, bits)| bits != 0);
            set.for_each(|(index, bits)| visit(Entry::Bits { index, bits }));
        }
    }
}

/// The indexes of the words that have any of these bytes.
fn words_of(bytes: &Range<u64>) -> Range<u64> {
    bytes.start / WORD as u64..bytes.end.div_ceil(WORD as u64)
}
