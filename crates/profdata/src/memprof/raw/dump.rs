//! The layout of a raw file.
//!
//! A process appends a dump each time it is asked to, and one at its exit. A dump is a header of six
//! words: the magic number, the version, its size, and the offsets within it of its segments, blocks
//! and stacks. Each of those parts is a count and that many items.

use std::collections::hash_map::Entry;

use foldhash::HashMap;

use crate::ReadError;
use crate::bytes::{ByteOrder, Cursor, WORD};
use crate::memprof::block::{Field, MemInfoBlock};
use crate::memprof::read::RAW_MAGIC;

/// Earlier versions, those of LLVM 16 and before, do not say which binary a segment is from.
const OLDEST: u32 = 3;
const HISTOGRAMS_SINCE: u32 = 4;
const SHORT_HISTOGRAMS_SINCE: u32 = 5;
const NEWEST: u32 = 5;
const BUILD_ID_ROOM: u64 = 32;

// What errors call the parts.
const HEADER: &str = "raw MemProf header";
const SEGMENTS: &str = "MemProf segments";
const BLOCKS: &str = "MemProf blocks";
pub(super) const STACKS: &str = "MemProf call stacks";

/// The code of a program or shared library, as it was loaded.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Segment {
    pub start: u64,
    pub end: u64,
    /// What loading added to the addresses in the binary.
    pub load_bias: u64,
    pub build_id: Vec<u8>,
}

/// All allocations that were made from one stack.
pub(super) struct Allocations {
    pub stack_id: u64,
    pub block: MemInfoBlock,
    pub histogram: Vec<u64>,
}

/// The sum of a file's dumps.
#[derive(Default)]
pub(super) struct Run<'a> {
    pub version: u32,
    pub segments: Vec<Segment>,
    pub allocations: Vec<Allocations>,
    /// Where each stack id is in `allocations`.
    indexes: HashMap<u64, usize>,
    /// The addresses of each stack's calls, innermost first, as words.
    pub stacks: HashMap<u64, &'a [u8]>,
}

impl<'a> Run<'a> {
    pub fn read(bytes: &'a [u8]) -> Result<Self, ReadError> {
        let mut run = Self::default();
        let mut cursor = Cursor::new(bytes, ByteOrder::Little);
        while !cursor.rest().is_empty() {
            run.read_dump(&mut cursor)?;
        }
        Ok(run)
    }

    /// The build id of the program itself, which the loader lists first, or "none".
    pub fn program_build_id(&self) -> String {
        match self.segments.first().map(|it| it.build_id.as_slice()) {
            Some([]) | None => "none".into(),
            Some(build_id) => super::hexadecimal(build_id),
        }
    }

    fn read_dump(&mut self, cursor: &mut Cursor<'a>) -> Result<(), ReadError> {
        let start = cursor.position() as u64;
        if cursor.take(WORD as u64, HEADER)? != RAW_MAGIC {
            let cause = format!("what follows the dump that ends at offset {start} is not another");
            return Err(ReadError::malformed(HEADER, cause));
        }
        self.version = match cursor.word(HEADER)? {
            version if (OLDEST.into()..=NEWEST.into()).contains(&version) => version as u32,
            version => {
                return Err(ReadError::Unsupported(format!(
                    "raw MemProf version {version} is not supported, only {OLDEST} to {NEWEST} (LLVM 17 to 22)"
                )));
            }
        };
        let mut offset = || cursor.word(HEADER).map(|it| start.saturating_add(it));
        let (end, segments, blocks, stacks) = (offset()?, offset()?, offset()?, offset()?);
        cursor.subcursor_to(segments, HEADER)?;

        let segments = read_segments(&mut cursor.subcursor_to(blocks, SEGMENTS)?)?;
        if start > 0 && segments != self.segments {
            let cause = "the file's dumps have different ones, as those of two processes would; give each process a file of its own";
            return Err(ReadError::malformed(SEGMENTS, cause));
        }
        self.segments = segments;
        self.read_blocks(&mut cursor.subcursor_to(stacks, BLOCKS)?)?;
        self.read_stacks(&mut cursor.subcursor_to(end, STACKS)?)
    }

    fn read_blocks(&mut self, cursor: &mut Cursor) -> Result<(), ReadError> {
        let size = match self.version {
            HISTOGRAMS_SINCE.. => size_of::<MemInfoBlock>(),
            _ => Field::AccessHistogramSize.range().start,
        };
        for _ in 0..cursor.word(BLOCKS)? {
            let stack_id = cursor.word(BLOCKS)?;
            let mut block = MemInfoBlock::default();
            block.0[..size].copy_from_slice(cursor.take(size as u64, BLOCKS)?);
            // This was a pointer in the process. The histogram itself follows the block.
            block.set(Field::AccessHistogram, 0);
            let length = block.get(Field::AccessHistogramSize);
            let added = Allocations {
                stack_id,
                block,
                histogram: read_histogram(cursor, length, self.version)?,
            };
            match self.indexes.entry(stack_id) {
                Entry::Occupied(index) => self.allocations[*index.get()].add(added),
                Entry::Vacant(index) => {
                    index.insert(self.allocations.len());
                    self.allocations.push(added);
                }
            }
        }
        Ok(())
    }

    fn read_stacks(&mut self, cursor: &mut Cursor<'a>) -> Result<(), ReadError> {
        for _ in 0..cursor.word(STACKS)? {
            let (id, depth) = (cursor.word(STACKS)?, cursor.word(STACKS)?);
            let stack = cursor.array(depth, WORD, STACKS)?;
            if self
                .stacks
                .insert(id, stack)
                .is_some_and(|old| old != stack)
            {
                let cause = format!("two different stacks have the id {id}");
                return Err(ReadError::malformed(STACKS, cause));
            }
        }
        Ok(())
    }
}

fn read_segments(cursor: &mut Cursor) -> Result<Vec<Segment>, ReadError> {
    let mut segments = Vec::new();
    for _ in 0..cursor.word(SEGMENTS)? {
        let mut word = || cursor.word(SEGMENTS);
        let (start, end, load_bias, id_size) = (word()?, word()?, word()?, word()?);
        let mut room = cursor.subcursor(BUILD_ID_ROOM, SEGMENTS)?;
        segments.push(Segment {
            start,
            end,
            load_bias,
            build_id: room.take(id_size, SEGMENTS)?.to_vec(),
        });
    }
    Ok(segments)
}

fn read_histogram(cursor: &mut Cursor, length: u64, version: u32) -> Result<Vec<u64>, ReadError> {
    /// A short count has these bits of mantissa, under a binary exponent.
    const MANTISSA_BITS: u32 = 12;
    let read_count = |_| match version {
        SHORT_HISTOGRAMS_SINCE.. => {
            let short = u64::from(cursor.u16(BLOCKS)?);
            Ok((short % (1 << MANTISSA_BITS)) << (short >> MANTISSA_BITS))
        }
        _ => cursor.word(BLOCKS),
    };
    (0..length).map(read_count).collect()
}

impl Allocations {
    /// Adds those of a later dump, by the rules with which the runtime adds one allocation.
    fn add(&mut self, mut later: Self) {
        use Field::*;
        let old = self.block.clone();
        let mut combine = |fields: &[Field], rule: &dyn Fn(u64, u64) -> u64| {
            for &field in fields {
                self.block
                    .set(field, rule(old.get(field), later.block.get(field)));
            }
        };
        combine(
            &[
                AllocCount,
                TotalAccessCount,
                TotalSize,
                TotalLifetime,
                TotalAccessDensity,
                TotalLifetimeAccessDensity,
            ],
            &u64::wrapping_add,
        );
        combine(
            &[
                MinAccessCount,
                MinSize,
                MinLifetime,
                MinAccessDensity,
                MinLifetimeAccessDensity,
            ],
            &u64::min,
        );
        combine(
            &[
                MaxAccessCount,
                MaxSize,
                MaxLifetime,
                MaxAccessDensity,
                MaxLifetimeAccessDensity,
                AccessHistogramSize,
            ],
            &u64::max,
        );
        combine(
            &[AllocTimestamp, DeallocTimestamp, AllocCpuId, DeallocCpuId],
            &|_, later| later,
        );
        let is_same = |field| old.get(field) == later.block.get(field);
        for (counter, happened) in [
            (
                NumLifetimeOverlaps,
                later.block.get(AllocTimestamp) < old.get(DeallocTimestamp),
            ),
            (NumSameAllocCpu, is_same(AllocCpuId)),
            (NumSameDeallocCpu, is_same(DeallocCpuId)),
        ] {
            self.block
                .set(counter, old.get(counter) + u64::from(happened));
        }
        if later.histogram.len() > self.histogram.len() {
            std::mem::swap(&mut self.histogram, &mut later.histogram);
        }
        for (sum, count) in self.histogram.iter_mut().zip(later.histogram) {
            *sum = sum.wrapping_add(count);
        }
    }
}
