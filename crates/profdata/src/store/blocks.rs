//! Reads a run file's header, and lists its blocks by process.
//!
//! The file may be live. Blocks are only ever added, so the list is whole from any of its heads.

use std::collections::BTreeMap;
use std::fs::File;
use std::ops::Range;

use instrlower_format::store::Checked;
use instrlower_format::store::run::{
    self, ALL_FLAGS, DISINHERITED, EXITED, Header, Kind, MAX_PATH_SIZE, ProcessDetail, WRITTEN,
};
use instrlower_format::store::switch::{self, Gain, Names};

use super::{FileKind, HEADER, file};
use crate::ReadError;

pub(super) const BLOCKS: &str = "blocks";

/// A read can see half of a word that is being changed, or a size that has just been lowered. So a
/// file is bad only if it is so this many times.
const ATTEMPTS: usize = 3;

/// What a run file held at one moment.
pub(super) struct Listing {
    pub header: Header,
    /// The image's path.
    pub path: Vec<u8>,
    /// By number.
    pub processes: BTreeMap<u64, Process>,
}

/// The blocks of one process.
pub(super) struct Process {
    /// Its [`Kind::Process`].
    pub own: Block,
    /// The others, in the order in which they were linked.
    pub blocks: Vec<Block>,
}

impl Process {
    pub fn detail(&self) -> ProcessDetail {
        ProcessDetail::from_word(self.own.fields.detail)
    }

    /// Those with what its threads counted.
    pub fn windows(&self) -> impl Iterator<Item = &Block> {
        (self.blocks.iter()).filter(|it| matches!(it.kind, Kind::Window | Kind::Packed))
    }

    /// Those that name its tests, in order.
    pub fn switches(&self) -> impl Iterator<Item = &Block> {
        self.blocks.iter().filter(|it| it.kind == Kind::Switch)
    }

    /// The block with what it inherited, if anything is left of that.
    pub fn inheritance(&self) -> Option<&Block> {
        (!self.own.contents.is_empty() && !self.has_state(DISINHERITED)).then_some(&self.own)
    }

    pub fn has_state(&self, flag: u64) -> bool {
        self.own.state & flag != 0
    }

    /// Whether it got as far as a process does that writes an ordinary profile.
    pub fn has_saved(&self) -> bool {
        self.has_state(EXITED) || self.has_state(WRITTEN)
    }
}

pub(super) struct Block {
    pub kind: Kind,
    pub fields: run::Block,
    /// Where the file has the contents.
    pub extent: Range<u64>,
    offset: u64,
    state: u64,
    /// They have been checked. A [`Kind::Window`] has none here.
    pub contents: Vec<u8>,
}

impl Block {
    /// The contents of a [`Kind::Switch`].
    pub fn as_switch(
        &self,
    ) -> Result<(Names<'_>, impl Iterator<Item = Result<Gain<'_>, ReadError>>), ReadError> {
        let cut = |_| self.malformed("is not a whole switch between tests");
        let mut rest = &self.contents[..];
        let names = Names::take(&mut rest).map_err(cut)?;
        Ok((
            names,
            switch::gains(rest).map(move |gain| gain.map_err(cut)),
        ))
    }

    /// An error that says which block is at fault.
    pub fn malformed(&self, cause: &str) -> ReadError {
        bad_block(self.offset, cause)
    }
}

impl Listing {
    pub fn read(file: &File) -> Result<Self, ReadError> {
        let mut outcome = Self::read_once(file);
        for _ in 1..ATTEMPTS {
            outcome = outcome.or_else(|_| Self::read_once(file));
        }
        outcome
    }

    fn read_once(file: &File) -> Result<Self, ReadError> {
        let header = read_header(file)?;
        let path = read_path(file, &header)?;
        let mut walk = Walk {
            file,
            length: 0,
            taken: BTreeMap::from([(0, Header::SIZE as u64 + header.path_size)]),
            head: 0,
        };
        let mut processes = BTreeMap::new();
        for block in walk.new_blocks(&header)? {
            add_to_process(&mut processes, block)?;
        }
        // A process that was seen to have exited may have linked blocks since the header was read.
        let later = read_header(file)?;
        if later.last_block != header.last_block {
            for block in walk.new_blocks(&later)? {
                if processes.contains_key(&block.fields.process) {
                    add_to_process(&mut processes, block)?;
                }
            }
        }
        Ok(Self {
            header,
            path,
            processes,
        })
    }
}

fn add_to_process(processes: &mut BTreeMap<u64, Process>, block: Block) -> Result<(), ReadError> {
    let number = block.fields.process;
    match (processes.get_mut(&number), block.kind) {
        (None, Kind::Process) => {
            let (own, blocks) = (block, Vec::new());
            processes.insert(number, Process { own, blocks });
        }
        (None, _) => return Err(block.malformed("comes before that of its process")),
        (Some(_), Kind::Process) => return Err(block.malformed("repeats a process's number")),
        (Some(process), _) => process.blocks.push(block),
    }
    Ok(())
}

fn read_header(file: &File) -> Result<Header, ReadError> {
    let mut buffer = [0; Header::SIZE];
    let bytes = file::read_up_to(file, 0, &mut buffer)?;
    Ok(Header::from_bytes(FileKind::Run.header(bytes)?))
}

/// Reads the image's path, and checks it and the header.
fn read_path(file: &File, header: &Header) -> Result<Vec<u8>, ReadError> {
    if header.path_size > MAX_PATH_SIZE as u64 {
        let cause = format!("no path has {} bytes", header.path_size);
        return Err(ReadError::malformed(HEADER, cause));
    }
    let mut path = vec![0; header.path_size as usize];
    file::read_exact(file, Header::SIZE as u64, &mut path, "image's path")?;
    if header.checksum != header.expected_checksum(&path) {
        return Err(ReadError::malformed(HEADER, "its checksum is wrong"));
    }
    Ok(path)
}

/// Follows the links between blocks.
struct Walk<'a> {
    file: &'a File,
    length: u64,
    /// The start and end of each part of the file that has been met. A cycle meets one again.
    taken: BTreeMap<u64, u64>,
    /// The last block of those that have been listed, or 0.
    head: u64,
}

impl Walk<'_> {
    /// The blocks that `header` leads to and that have not been listed, in the order of linking.
    fn new_blocks(&mut self, header: &Header) -> Result<Vec<Block>, ReadError> {
        let decode = |word, name| {
            let damaged = |_| ReadError::malformed(HEADER, format!("its {name} is damaged"));
            Checked::decode(word).map_err(damaged)
        };
        // The runtime grows the file before it says so, and so the length is read after the header.
        self.length = self.file.metadata()?.len();
        let file_size = decode(header.file_size, "file size")?;
        file::check_within(0..file_size, self.length, "run file")?;

        let mut next = decode(header.last_block, "link to the last block")?;
        let known = std::mem::replace(&mut self.head, next);
        let mut blocks = Vec::new();
        while next != known {
            let block = self.read_block(next)?;
            next = Checked::decode(block.fields.previous)
                .map_err(|_| block.malformed("has a damaged link"))?;
            blocks.push(block);
        }
        blocks.reverse();
        Ok(blocks)
    }

    fn read_block(&mut self, offset: u64) -> Result<Block, ReadError> {
        let bad = |cause: &str| bad_block(offset, cause);
        let mut bytes = [0; run::Block::SIZE];
        self.take(offset, offset..offset + bytes.len() as u64)?;
        file::read_exact(self.file, offset, &mut bytes, BLOCKS)?;
        let fields = run::Block::from_bytes(&bytes);
        let kind = Kind::from_word(fields.kind)
            .ok_or_else(|| bad(&format!("is of an unknown kind, {}", fields.kind)))?;
        let state = (Checked::decode(fields.state).ok())
            .filter(|state| state & !ALL_FLAGS == 0)
            .ok_or_else(|| bad("has a damaged state"))?;

        let start = offset.checked_add(fields.contents_offset);
        let extent = start
            .and_then(|start| Some(start..start.checked_add(fields.contents_size)?))
            .ok_or_else(|| bad("has contents past the end of any file"))?;
        self.take(offset, extent.clone())?;
        let contents = match kind {
            Kind::Window => Vec::new(),
            // These encodings leave zeros out.
            _ => file::read_unless_hollow(self.file, extent.clone(), BLOCKS, |_| 0)?
                .ok_or_else(|| bad("has a page of zeros in its contents"))?,
        };
        if fields.checksum != fields.expected_checksum(&contents) {
            return Err(bad("has a wrong checksum"));
        }
        Ok(Block {
            kind,
            fields,
            extent,
            offset,
            state,
            contents,
        })
    }

    /// Notes that `range` belongs to the block at `offset`.
    fn take(&mut self, offset: u64, range: Range<u64>) -> Result<(), ReadError> {
        if range.is_empty() {
            return Ok(());
        }
        file::check_within(range.clone(), self.length, BLOCKS)?;
        let before = self.taken.range(..range.end).next_back();
        if before.is_some_and(|(_, &end)| end > range.start) {
            let cause = "is linked twice, or overlaps another part of the file";
            return Err(bad_block(offset, cause));
        }
        self.taken.insert(range.start, range.end);
        Ok(())
    }
}

fn bad_block(offset: u64, cause: &str) -> ReadError {
    ReadError::malformed(BLOCKS, format!("the block at offset {offset} {cause}"))
}
