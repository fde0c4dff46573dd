//! Why a thread has no file, and the warnings that say what follows and what to do.

use core::fmt;

use crate::os::report::Warning;
use crate::os::{Errno, glibc};
use crate::store::{NoRoom, Store};

#[derive(Clone, Copy, PartialEq)]
pub enum Trouble {
    System(Errno),
    /// The pool's path now means another place.
    Moved,
    /// The pool's directory is no longer at its path.
    Replaced,
    TooManyMappings,
    StartedLate,
    /// A store's reserve is used up, and its file cannot be opened.
    Sandboxed,
}

impl From<Errno> for Trouble {
    fn from(error: Errno) -> Self {
        Self::System(error)
    }
}

impl From<NoRoom> for Trouble {
    fn from(cause: NoRoom) -> Self {
        match cause {
            NoRoom::System(error) => Self::System(error),
            NoRoom::TooManyMappings => Self::TooManyMappings,
            NoRoom::Sandboxed | NoRoom::Closed => Self::Sandboxed,
        }
    }
}

impl Trouble {
    fn cure(self) -> &'static str {
        match self {
            Self::System(error) => error.cure(),
            Self::Moved => "start threads and children before that",
            Self::Replaced => {
                "remove it only between runs, and start threads and children before a mount"
            }
            Self::TooManyMappings => "raise vm.max_map_count",
            Self::StartedLate => "name the profile before starting threads",
            Self::Sandboxed => "raise INSTRLOWER_STORE_RESERVE",
        }
    }
}

impl fmt::Display for Trouble {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(match self {
            Self::System(error) => return error.fmt(out),
            Self::Moved => "the process has changed its root or its directory",
            Self::Replaced => "the directory has been removed with its counts, or a mount hides it",
            Self::TooManyMappings => "too many files are mapped",
            Self::StartedLate => "threads were counting before %c was set",
            Self::Sandboxed => "the run's reserve is used up, and a sandbox keeps it from growing",
        })
    }
}

pub const STORE_CURE: &str = "set INSTRLOWER_STORE to a directory, in place of %c";
const IN_MEMORY: &str =
    "counts stay in memory, and are lost unless they can be saved there at exit";

pub fn warn_of_counts_in_memory(stem: &[u8], trouble: Trouble) {
    static WARNING: Warning = Warning::new();
    let cure = trouble.cure();
    WARNING.give(
        stem,
        format_args!("{trouble}; {IN_MEMORY}; {cure}, or {STORE_CURE}"),
    );
}

pub fn warn_of_shared_file(stem: &[u8], error: Errno) {
    static WARNING: Warning = Warning::new();
    let consequence = "a child shares its parent's file, and may lose counts";
    WARNING.give(
        stem,
        format_args!("{error}; {consequence}; {}, or {STORE_CURE}", error.cure()),
    );
}

pub fn warn_of_no_locks(stem: &[u8], error: Errno) {
    static WARNING: Warning = Warning::new();
    let consequence = "no count is lost, but no file is ever reused";
    let cure = "choose a directory that has locks";
    WARNING.give(
        stem,
        format_args!("cannot lock a file: {error}; {consequence}; {cure}, or {STORE_CURE}"),
    );
}

/// What a store was asked for.
pub enum RoomFor {
    Thread,
    Child,
    Values,
}

/// A run has many processes, and only the first of them to find no room says so.
pub fn warn_of_no_room(store: &Store, wanted: RoomFor, trouble: Trouble) {
    let consequence = match wanted {
        RoomFor::Thread => IN_MEMORY,
        RoomFor::Child => "a child counts in its parent's place, and both may lose counts",
        RoomFor::Values => "value profiles are lost",
    };
    if store.may_warn() {
        let message = format_args!("{trouble}; {consequence}; {}", trouble.cure());
        Warning::new().give(store.directory(), message);
    }
}

/// Only for a constructor. It says so once for all of a process's images.
pub fn warn_of_no_store(directory: &[u8], error: Errno) {
    const NOTE: &core::ffi::CStr = c"instrlower-has-warned-of-no-store";
    if glibc::read_note(NOTE, |note| note == NOTE) != Some(true) {
        glibc::leave_note(NOTE, NOTE);
        let consequence =
            "INSTRLOWER_STORE is ignored, and the profile goes where it otherwise would";
        let cure = error.cure();
        Warning::new().give(directory, format_args!("{error}; {consequence}; {cure}"));
    }
}

pub fn warn_of_no_pool(pattern: &[u8], reason: fmt::Arguments, cure: &str) {
    static WARNING: Warning = Warning::new();
    let consequence = "the profile is written at exit instead";
    WARNING.give(
        pattern,
        format_args!("%c is ignored, {reason}; {consequence}; {cure}"),
    );
}
