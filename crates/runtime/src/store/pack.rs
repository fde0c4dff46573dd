//! Replaces the file of a run that has ended with a small one.
//!
//! The new file takes the old one's name in one step. So a death at any point loses nothing, and a
//! reader sees one or the other.

use core::ops::Range;
use core::sync::atomic::Ordering::Relaxed;

use instrlower_format::raw::WORD;
use instrlower_format::store::Checked;
use instrlower_format::store::packed::{self, Packer};
use instrlower_format::store::run::{Block, Header, Kind};

use super::run::Run;
use crate::counts::for_each_set;
use crate::image::{IMAGE, stock};
use crate::os::buffer::Buffer;
use crate::os::file::File;
use crate::os::memory::Mapping;
use crate::os::{Errno, Result};

const CHUNK_SIZE: usize = 32 << 10;

pub fn pack(run: &Run, old: &File) -> Result<()> {
    let mut header = Header::from_bytes(&read(old, 0)?);
    let mut new = Buffer::default();
    old.read_exactly(0, new.grow(Header::SIZE + header.path_size as usize)?)?;
    new.pad_to(WORD);
    let first_block = new.len();

    let counters = header.counters_offset..header.counters_offset + IMAGE.counters.len() as u64;
    let mut windows = Windows {
        file: old,
        inverted: packed::inverted_words(stock::version_word(), counters),
        chunk: Mapping::zeroed(CHUNK_SIZE)?,
    };
    // The list keeps its order, so each block's link now leads to the one after it.
    let mut offset = follow(header.last_block)?;
    while offset != 0 {
        let mut block = Block::from_bytes(&read(old, offset)?);
        let contents = offset + block.contents_offset as usize;
        let start = new.len();
        new.grow(Block::SIZE)?;
        if block.kind == Kind::Window as u64 {
            windows.pack(contents..contents + block.contents_size as usize, &mut new)?;
            block.kind = Kind::Packed as u64;
        } else {
            old.read_exactly(contents, new.grow(block.contents_size as usize)?)?;
        }
        let contents = &new.bytes()?[start + Block::SIZE..];
        (block.contents_offset, block.contents_size) = (Block::SIZE as u64, contents.len() as u64);
        block.checksum = block.expected_checksum(contents);
        new.pad_to(WORD);
        offset = follow(block.previous)?;
        block.previous = Checked::encode(if offset == 0 { 0 } else { new.len() as u64 });
        new.bytes()?[start..][..Block::SIZE].copy_from_slice(&block.to_bytes());
    }

    header.last_block = Checked::encode(first_block as u64);
    header.file_size = Checked::encode(new.len() as u64);
    let new = new.bytes()?;
    new[..Header::SIZE].copy_from_slice(&header.to_bytes());
    run.directory.publish(run.name, |file| file.write_all(new))
}

fn read<const SIZE: usize>(file: &File, offset: usize) -> Result<[u8; SIZE]> {
    let mut bytes = [0; SIZE];
    file.read_exactly(offset, &mut bytes).map(|()| bytes)
}

fn follow(link: u64) -> Result<usize> {
    Ok(Checked::decode(link).or(Err(Errno::INPUT_OUTPUT))? as usize)
}

struct Windows<'a> {
    file: &'a File,
    inverted: Range<u64>,
    chunk: Mapping,
}

impl Windows<'_> {
    /// Takes time only for the pages that were touched.
    fn pack(&mut self, window: Range<usize>, out: &mut Buffer) -> Result<()> {
        let mut packer = Packer::default();
        let mut position = window.start;
        while let Some(data) = self.next_data(position..window.end)? {
            for start in data.clone().step_by(CHUNK_SIZE) {
                let len = CHUNK_SIZE.min(data.end - start);
                self.file
                    .read_exactly(start, &mut self.chunk.bytes()[..len])?;
                let words = self.chunk.view().part(0, len).words();
                let first = ((start - window.start) / WORD) as u64;
                let end = self.inverted.end.min(first + words.len() as u64);
                for index in self.inverted.start.max(first)..end {
                    let word = &words[(index - first) as usize];
                    word.store(!word.load(Relaxed), Relaxed);
                }
                for_each_set(words, |at, word| packer.push(first + at as u64, word, out));
            }
            position = data.end;
        }
        Ok(())
    }

    fn next_data(&self, range: Range<usize>) -> Result<Option<Range<usize>>> {
        match (range.is_empty(), self.inverted.is_empty()) {
            (true, _) => Ok(None),
            (false, true) => self.file.next_data(range),
            // A file system may make a hole of coverage bytes that are all set.
            (false, false) => Ok(Some(range)),
        }
    }
}
