//! A run's file, while it lasts.
//!
//! Only its header stays mapped. Any other part can be mapped from that, with no descriptor and no
//! path, so no sandbox keeps a thread or a child from taking room. That must be inside the file, which
//! therefore starts with a large hole: the *reserve*.

use core::fmt;
use core::mem::offset_of;
use core::sync::atomic::AtomicU64;
use core::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};

use instrlower_format::raw::WORD;
use instrlower_format::store::run::{self, Block, EXTENSION, Header, Kind, MAGIC};
use instrlower_format::store::{Checked, VERSION};

use super::directory::Directory;
use crate::counts::{Counts, WindowLayout};
use crate::image::elf;
use crate::os::file::File;
use crate::os::map_budget::Permit;
use crate::os::memory::{Mapping, View, page_size};
use crate::os::sandbox::Restrictions;
use crate::os::text::Text;
use crate::os::{self, Errno, path, thread};
use crate::slab::{Lease, Trouble};

/// The header's `taken` once no block may be added.
const CLOSED: u64 = u64::MAX;

/// The upper half of the header's `unfinished` counts the children that are about to begin.
const EXPECTED_CHILD: u64 = 1 << 32;

type Result<T> = core::result::Result<T, Trouble>;

/// A word of the header, which all of the run's processes share.
macro_rules! shared {
    ($run:expr, $field:ident) => {
        &$run.header.view().words()[offset_of!(Header, $field) / WORD]
    };
}

/// A block that is mapped.
pub struct MappedBlock(Mapping);

impl MappedBlock {
    fn word(&self, offset: usize) -> &AtomicU64 {
        &self.0.view().words()[offset / WORD]
    }

    /// Only the block's own process may call this, with the lock.
    pub fn add_to_state(&self, flag: u64) {
        let state = self.word(offset_of!(Block, state));
        let flags = Checked::decode(state.load(Relaxed)).unwrap_or(0);
        state.store(Checked::encode(flags | flag), Release);
    }
}

#[derive(Clone, Copy)]
pub struct Name {
    build: u64,
    number: u64,
}

impl fmt::Display for Name {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{:016x}-{:016x}.{EXTENSION}", self.build, self.number)
    }
}

pub struct Run {
    pub directory: Directory,
    pub name: Name,
    header: Mapping,
    /// The file's device and inode.
    identity: (u64, u64),
    /// Those under which the file was made.
    restrictions: Restrictions,
    /// The root directory's device and inode at that time.
    root: os::Result<(u64, u64)>,
}

/// The room that a thread or a forked child takes, not counting a large inheritance.
pub fn room_for_one() -> usize {
    WindowLayout::of_image().len() + 2 * page_size()
}

impl Run {
    /// Makes a file with no blocks, and about `reserve` bytes of room for them.
    pub fn create(directory: Directory, build: u64, reserve: usize) -> os::Result<Self> {
        let number = thread::unique_number();
        let name = Name { build, number };
        directory.publish(name, |file| {
            // A page that is first touched on a full disk kills the process.
            let least_space = 2 * WindowLayout::of_image().len() + (256 << 10);
            if file.free_space().is_some_and(|free| free < least_space) {
                return Err(Errno::NO_SPACE);
            }
            let header_size = (Header::SIZE + run::MAX_PATH_SIZE).next_multiple_of(page_size());
            let size = make_hole(file, header_size, reserve)?;
            let mut header = Mapping::shared(file, 0, header_size)?;
            header.view().forgo_readahead();
            header.view().part(0, page_size()).allocate()?;
            write_header(header.bytes(), build, size);
            Ok(Self {
                directory,
                name,
                header,
                identity: file.status()?.identity,
                restrictions: Restrictions::of_this_thread(),
                root: path::origin(directory.0),
            })
        })
    }

    /// Opens the file again, unless that may kill the process or its path now leads elsewhere.
    pub fn reopen(&self) -> Result<File> {
        if Restrictions::of_this_thread() != self.restrictions {
            return Err(Trouble::Sandboxed);
        }
        match self.directory.open(self.name) {
            Ok(file) if file.status()?.identity == self.identity => Ok(file),
            Err(error @ Errno::TOO_MANY_FILES) => Err(error.into()),
            Err(Errno::NO_ENTRY) if path::origin(self.directory.0) == self.root => {
                Err(Trouble::Replaced)
            }
            _ => Err(Trouble::Sandboxed),
        }
    }

    /// Takes `len` bytes, if they end at or before `limit`.
    fn take(&self, len: usize, limit: u64) -> Option<usize> {
        let advance = |taken: u64| taken.checked_add(len as u64).filter(|&end| end <= limit);
        let offset = shared!(self, taken).fetch_update(AcqRel, Acquire, advance);
        offset.ok().map(|offset| offset as usize)
    }

    /// Takes whole pages of zeros, and maps them. Returns their offset too.
    fn take_room(&self, len: usize) -> Result<(usize, Mapping)> {
        let map = |file: &File, offset| {
            Mapping::shared(file, offset, len).inspect(|pages| pages.view().forgo_readahead())
        };
        let size = Checked::decode(shared!(self, file_size).load(Acquire)).unwrap_or(0);
        if let Some(offset) = self.take(len, size) {
            // Valgrind makes no aliases.
            return match Mapping::alias(self.header.view(), offset, len) {
                Ok(pages) => Ok((offset, pages)),
                Err(error) => Ok((offset, map(&self.reopen().or(Err(error))?, offset)?)),
            };
        }
        if shared!(self, taken).load(Acquire) == CLOSED {
            return Err(Trouble::Closed);
        }
        let file = self.reopen()?;
        let offset = self.take(len, Checked::LIMIT - 1).ok_or(Trouble::Closed)?;
        file.reach(offset + len)?;
        shared!(self, file_size).fetch_max(Checked::encode((offset + len) as u64), AcqRel);
        Ok((offset, map(&file, offset)?))
    }

    /// Completes a block whose contents are in place, and makes it part of the run.
    fn link(&self, offset: usize, mut pages: Mapping, block: Block) -> MappedBlock {
        pages.bytes()[..Block::SIZE].copy_from_slice(&block.to_bytes());
        let mapped = MappedBlock(pages);
        let _ = shared!(self, last_block).fetch_update(AcqRel, Acquire, |last| {
            (mapped.word(offset_of!(Block, previous))).store(last, Relaxed);
            Some(Checked::encode(offset as u64))
        });
        mapped
    }

    /// Adds a block whose contents never change.
    pub fn add(
        &self,
        kind: Kind,
        process: u64,
        detail: u64,
        contents: &[u8],
    ) -> Result<MappedBlock> {
        let len = (Block::SIZE + contents.len()).next_multiple_of(page_size());
        let (offset, mut pages) = self.take_room(len)?;
        pages.view().allocate()?;
        pages.bytes()[Block::SIZE..][..contents.len()].copy_from_slice(contents);
        let mut block = Block {
            detail,
            contents_offset: Block::SIZE as u64,
            contents_size: contents.len() as u64,
            ..blank_block(kind, process)
        };
        block.checksum = block.expected_checksum(contents);
        Ok(self.link(offset, pages, block))
    }

    /// Adds a blank window, on the pages after its block's own.
    pub fn add_window(&self, process: u64) -> Result<Lease> {
        let (layout, page) = (WindowLayout::of_image(), page_size());
        let permit = Permit::new(1).ok_or(Trouble::TooManyMappings)?;
        let (offset, pages) = self.take_room(page + layout.len())?;
        let is_zeroed = !Counts::have_byte_counters();
        let is_all_touched = !is_zeroed || layout.len() == page;
        let touched = page + if is_all_touched { layout.len() } else { 0 };
        pages.view().part(0, touched).allocate()?;
        (layout.counts(pages.view().part(page, layout.len()))).initialise();
        let slot = offset / page;
        let mut block = Block {
            detail: slot as u64,
            contents_offset: page as u64,
            contents_size: layout.len() as u64,
            ..blank_block(Kind::Window, process)
        };
        block.checksum = block.expected_checksum(&[]);
        Ok(Lease {
            slot,
            window: self.link(offset, pages, block).0.after(page),
            lock_holder: None,
            permit,
            is_zeroed,
        })
    }

    /// To be called before a fork: the parent may exit before the child has done anything.
    pub fn expect_child(&self) {
        shared!(self, unfinished).fetch_add(EXPECTED_CHILD + 1, AcqRel);
    }

    /// Follows `expect_child`, in a child that shares the run's lock.
    pub fn note_arrival(&self) {
        let one_less = |word: u64| word.checked_sub(EXPECTED_CHILD);
        let _ = shared!(self, unfinished).fetch_update(AcqRel, Acquire, one_less);
    }

    pub fn expects_child(&self) -> bool {
        shared!(self, unfinished).load(Acquire) >= EXPECTED_CHILD
    }

    pub fn number_child(&self) -> u64 {
        shared!(self, forks).fetch_add(1, Relaxed) + 1
    }

    /// Tells whether every process has now exited normally.
    pub fn note_exit(&self) -> bool {
        shared!(self, unfinished).fetch_sub(1, AcqRel) == 1
    }

    /// True only the first time for each `kind`, in all of the run's processes.
    pub fn may_warn(&self, kind: u8) -> bool {
        shared!(self, warnings).fetch_or(1 << kind, Relaxed) & 1 << kind == 0
    }

    /// Lets no block be added, and gives up the reserve. False if another process has been first.
    pub fn close(&self, file: &File) -> bool {
        let end = shared!(self, taken).swap(CLOSED, AcqRel);
        if end != CLOSED {
            shared!(self, file_size).fetch_min(Checked::encode(end), AcqRel);
            let _ = file.set_size(end as usize);
        }
        end != CLOSED
    }

    /// Lets go of the file. To this process, the run then seems closed.
    pub fn release(&self) {
        if let Ok(mut closed) = Mapping::zeroed(self.header.view().len()) {
            closed.bytes()[offset_of!(Header, taken)..][..WORD]
                .copy_from_slice(&CLOSED.to_le_bytes());
            let _ = closed.move_over(self.header.view());
        }
    }

    /// The pages of the header.
    pub fn header(&self) -> View<'_> {
        self.header.view()
    }
}

fn blank_block(kind: Kind, process: u64) -> Block {
    Block {
        kind: kind as u64,
        process,
        state: Checked::encode(0),
        ..Block::default()
    }
}

/// Returns the file's new size. Under a limit on that, it settles for less, down to room for one thread.
fn make_hole(file: &File, header_size: usize, mut reserve: usize) -> os::Result<usize> {
    loop {
        let size = header_size + reserve.max(room_for_one()).next_multiple_of(page_size());
        match file.set_size(size) {
            Err(Errno::FILE_TOO_LARGE) if reserve > room_for_one() => reserve /= 2,
            outcome => return outcome.map(|()| size),
        }
    }
}

fn write_header(pages: &mut [u8], build: u64, file_size: usize) {
    let taken = pages.len() as u64;
    let (fixed, rest) = pages.split_at_mut(Header::SIZE);
    let mut path = Text::new(&mut rest[..=run::MAX_PATH_SIZE]);
    elf::write_path(&mut path);
    let path = path.into_bytes();
    let layout = WindowLayout::of_image();
    let [counters_offset, groups_offset, bitmap_offset] = layout.offsets().map(|at| at as u64);
    let mut header = Header {
        magic: MAGIC,
        version: VERSION,
        build,
        start_time: thread::time(),
        window_size: layout.len() as u64,
        counters_offset,
        groups_offset,
        bitmap_offset,
        path_size: path.len() as u64,
        file_size: Checked::encode(file_size as u64),
        last_block: Checked::encode(0),
        taken,
        unfinished: 1,
        ..Header::default()
    };
    header.checksum = header.expected_checksum(path);
    fixed.copy_from_slice(&header.to_bytes());
}
