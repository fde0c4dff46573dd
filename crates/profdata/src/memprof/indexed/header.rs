//! The section's own header: its version, and where its parts are.

use super::HEADER;
use crate::ReadError;
use crate::bytes::{Cursor, Put, WORD};
use crate::memprof::version::{NEWEST, VERSION_WORD_SINCE};

/// What the header gives an offset for. A hash table has its buckets, and then their index.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Part {
    Records,
    RecordIndex,
    Frames,
    FrameIndex,
    Stacks,
    StackIndex,
    DataAccess,
}

/// A version's offsets, in order. The part that follows the schema needs none.
fn parts(version: u32) -> &'static [Part] {
    use Part::*;
    match version {
        0 | 1 => &[RecordIndex, Frames, FrameIndex],
        2 => &[RecordIndex, Frames, FrameIndex, Stacks, StackIndex],
        3 => &[Stacks, Records, RecordIndex],
        _ => &[Stacks, Records, RecordIndex, DataAccess],
    }
}

pub(super) struct Header {
    pub version: u32,
    /// Where the run of offsets begins.
    offsets_position: usize,
    offsets: [u64; Part::DataAccess as usize + 1],
}

impl Header {
    pub fn read(cursor: &mut Cursor) -> Result<Self, ReadError> {
        // Version 0 has no version word. Its first word is an offset, and so past this section's start.
        let start = cursor.position() as u64;
        let version = match cursor.clone().word(HEADER)? {
            word if word > start => 0,
            word if (VERSION_WORD_SINCE.into()..=NEWEST.into()).contains(&word) => {
                cursor.word(HEADER)? as u32
            }
            word => {
                let cause = format!("MemProf version {word} is not supported, only 0 to {NEWEST}");
                return Err(ReadError::Unsupported(cause));
            }
        };
        let mut header = Self::unfilled(version, cursor.position());
        for &part in parts(version) {
            header.set(part, cursor.word(HEADER)?);
        }
        Ok(header)
    }

    /// Writes the version, and reserves the offsets for [`Header::finish`] to fill.
    pub fn begin(out: &mut Vec<u8>, version: u32) -> Self {
        if version >= VERSION_WORD_SINCE {
            out.put_word(version.into());
        }
        let header = Self::unfilled(version, out.len());
        parts(version).iter().for_each(|_| out.put_word(0));
        header
    }

    pub fn finish(self, out: &mut Vec<u8>) {
        for (index, &part) in parts(self.version).iter().enumerate() {
            out.patch_word(self.offsets_position + index * WORD, self.offset(part));
        }
    }

    /// 0 for a part that is absent.
    pub fn offset(&self, part: Part) -> u64 {
        self.offsets[part as usize]
    }

    pub fn set(&mut self, part: Part, offset: u64) {
        self.offsets[part as usize] = offset;
    }

    fn unfilled(version: u32, offsets_position: usize) -> Self {
        Self {
            version,
            offsets_position,
            offsets: [0; _],
        }
    }
}
