//! What a thread needs in order to count in a file, and why it may not get that.

use core::fmt;

use crate::os::Errno;
use crate::os::map_budget::Permit;
use crate::os::memory::{LockHolder, Mapping};

/// The sole right to count in one file, or in one window of a store.
pub struct Lease {
    /// The number in a pool file's name, or that of a store's window.
    pub slot: usize,
    /// The pages with its counters and bitmap. They hold its lock, unless `lock_holder` does.
    pub window: Mapping,
    pub lock_holder: Option<LockHolder>,
    pub permit: Permit,
    /// Whether the window is known to hold only zeros, so that it need not be read.
    pub is_zeroed: bool,
}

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
    /// A store's run has ended, and takes no more.
    Closed,
    /// A child was made by `_Fork` or `clone`.
    NoForkHandlers,
}

impl From<Errno> for Trouble {
    fn from(error: Errno) -> Self {
        Self::System(error)
    }
}

impl Trouble {
    pub fn cure(self) -> &'static str {
        match self {
            Self::System(error) => error.cure(),
            Self::Moved => "start threads and children before that",
            Self::Replaced => {
                "remove it only between runs, and start threads and children before a mount"
            }
            Self::TooManyMappings => "raise vm.max_map_count",
            Self::StartedLate => "name the profile before starting threads",
            Self::Sandboxed => "raise INSTRLOWER_STORE_RESERVE",
            Self::Closed => "join threads before exit",
            Self::NoForkHandlers => "use fork",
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
            Self::Closed => "the run has ended",
            Self::NoForkHandlers => "a child was made without running the fork handlers",
        })
    }
}

/// What follows for a thread that gets none.
pub const IN_MEMORY: &str =
    "counts stay in memory, and are lost unless they can be saved there at exit";
