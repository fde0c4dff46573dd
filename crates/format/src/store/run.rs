//! A run file: a [`Header`], the image's path, and a list of [`Block`]s.
//!
//! While the run lasts the file is sparse, and its processes have it mapped. They add blocks without
//! a lock: each takes room by an atomic addition, fills it, and only then links it into the list. So
//! the file is whole at every moment, and what no link leads to means nothing.
//!
//! The last process to exit replaces the file with a small one of the same format, in which every
//! [`Kind::Window`] has become [`Kind::Packed`].

use core::mem::offset_of;

use super::Checksum;

/// The first word. LLVM's tools take a file that begins so for none of their formats.
pub const MAGIC: u64 = u64::from_le_bytes(*b"\x89ilrun\r\n");

/// What the file's name ends in, after a dot.
pub const EXTENSION: &str = "run";

/// No path is longer.
pub const MAX_PATH_SIZE: usize = 4095;

super::words! {
    /// The start of the file. Sizes and offsets are in bytes.
    ///
    /// A *window* is one thread's copy of the image's counters, group counters and MC/DC bitmap. The
    /// build gives the size of each of those.
    Header {
        /// [`MAGIC`]
        magic,
        /// [`VERSION`](super::VERSION)
        version,
        /// The `hash` of the build, whose file is in the same directory.
        build,
        /// When the image was loaded, in nanoseconds since 1970.
        start_time,
        /// The size of a window, a multiple of a word.
        window_size,
        /// Where a window has the counters. It is a multiple of a counter's size.
        counters_offset,
        /// Where a window has the group counters. It is a multiple of a word.
        groups_offset,
        /// Where a window has the bitmap. It is a multiple of a word.
        bitmap_offset,
        /// The size of the image's path, which follows the header.
        path_size,
        /// See [`Header::expected_checksum`]. The words after it change while the run lasts.
        checksum,
        /// [`Checked`](super::Checked): the file is at least this long.
        file_size,
        /// [`Checked`](super::Checked): the offset of the block that was linked last, or 0.
        last_block,
        /// For the runtime alone: the end of the room that has been taken.
        taken,
        /// For the runtime alone: the number of forked processes so far.
        forks,
        /// For the runtime alone: the number of processes that have not exited normally, and of those
        /// that are about to begin.
        unfinished,
        /// For the runtime alone: a bit for each kind of warning that a process has given.
        warnings,
    }
}

impl Header {
    /// That of the words before `checksum`, and then the path.
    pub fn expected_checksum(&self, path: &[u8]) -> u64 {
        Checksum::of([&self.to_bytes()[..offset_of!(Self, checksum)], path])
    }
}

/// What a block holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A process. Its block is linked before its others, and `detail` is a [`ProcessDetail`].
    ///
    /// The contents are what the thread that forked it had counted by then, with what that had
    /// inherited in turn, as a [packed](super::packed) window. Only its sums mean anything: not its
    /// timestamps or its bitmap. They are empty for the first process, and with one-byte counters.
    Process = 1,
    /// A window, which a thread may be counting in. `detail` tells it from its process's others.
    Window,
    /// A [packed](super::packed) window, with the same `detail`.
    Packed,
    /// [Value profiles](super::values), since the process's last reset. `detail` is the number of
    /// resets so far. The block stands in for earlier ones with the same `process` and `detail`.
    Values,
    /// A [switch](super::switch) to another test. `detail` numbers a process's switches from 1. A block
    /// with 0 only names the test in which the process began.
    Switch,
}

impl Kind {
    /// `None` if there is no such kind.
    pub fn from_word(word: u64) -> Option<Self> {
        use Kind::*;
        [Process, Window, Packed, Values, Switch]
            .into_iter()
            .find(|&kind| kind as u64 == word)
    }
}

/// The `detail` of a [`Kind::Process`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ProcessDetail {
    /// Its process ID.
    pub id: u32,
    /// The number of the process that forked it, or 0.
    pub parent: u64,
}

impl ProcessDetail {
    /// The parent is in the upper half.
    pub fn to_word(self) -> u64 {
        self.parent << 32 | u64::from(self.id)
    }

    /// The reverse of [`Self::to_word`].
    pub fn from_word(word: u64) -> Self {
        let (id, parent) = (word as u32, word >> 32);
        Self { id, parent }
    }
}

/// In the `state` of a [`Kind::Process`]: it has exited normally, or has unloaded the image.
pub const EXITED: u64 = 1;
/// In the `state` of a [`Kind::Process`]: a reset has dropped what it inherited.
pub const DISINHERITED: u64 = 2;
/// In the `state` of a [`Kind::Process`]: it has asked for its profile to be written. Like [`EXITED`],
/// this makes all of its inheritance count, and says that its value profiles have been saved.
pub const WRITTEN: u64 = 4;
/// In the `state` of a [`Kind::Process`]: it has outlived its parent or left its session, as a daemon does.
pub const DETACHED: u64 = 8;
/// In the `state` of a [`Kind::Process`]: it found no room for a [`Kind::Switch`], so what it has counted
/// since its last one belongs to no known test.
pub const SWITCH_LOST: u64 = 16;
/// Every flag of a `state`.
pub const ALL_FLAGS: u64 = EXITED | DISINHERITED | WRITTEN | DETACHED | SWITCH_LOST;

super::words! {
    /// The start of a block. No two blocks overlap, and they are listed in no order of position.
    Block {
        /// A [`Kind`].
        kind,
        /// The number of the process that it belongs to. The first is 0, and a forked one has another.
        process,
        /// Its meaning depends on the kind.
        detail,
        /// How far after the block's start its contents begin.
        contents_offset,
        /// Their size in bytes.
        contents_size,
        /// See [`Block::expected_checksum`]. The words after it are set later.
        checksum,
        /// [`Checked`](super::Checked): the offset of the block that was linked before it, or 0.
        previous,
        /// [`Checked`](super::Checked): any of [`ALL_FLAGS`].
        state,
    }
}

impl Block {
    /// That of the words before `checksum`, and then the contents. Those of a [`Kind::Window`] change,
    /// so they count as empty.
    pub fn expected_checksum(&self, contents: &[u8]) -> u64 {
        Checksum::of([&self.to_bytes()[..offset_of!(Self, checksum)], contents])
    }
}
