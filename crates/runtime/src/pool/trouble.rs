//! Why a thread has no file, and the warnings that say what follows and what to do.

use core::fmt;

use crate::os::Errno;
use crate::os::report::Warning;

#[derive(Clone, Copy, PartialEq)]
pub enum Trouble {
    System(Errno),
    /// The pool's path now means another place.
    Moved,
    /// The pool's directory is no longer at its path.
    Replaced,
    TooManyMappings,
    StartedLate,
}

impl From<Errno> for Trouble {
    fn from(error: Errno) -> Self {
        Self::System(error)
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
        })
    }
}

/// With this, all threads count in the one file that is opened at start-up.
const OTHER_CURE: &str = "or build with the option `atomic` in place of `threads`";

pub fn warn_of_counts_in_memory(stem: &[u8], trouble: Trouble) {
    static WARNING: Warning = Warning::new();
    let consequence = "counts stay in memory, and are lost unless they can be saved there at exit";
    let cure = trouble.cure();
    WARNING.give(
        stem,
        format_args!("{trouble}; {consequence}; {cure}, {OTHER_CURE}"),
    );
}

pub fn warn_of_shared_file(stem: &[u8], error: Errno) {
    static WARNING: Warning = Warning::new();
    let consequence = "a child shares its parent's file, and may lose counts";
    WARNING.give(
        stem,
        format_args!("{error}; {consequence}; {}", error.cure()),
    );
}

pub fn warn_of_no_locks(stem: &[u8], error: Errno) {
    static WARNING: Warning = Warning::new();
    let consequence = "no count is lost, but no file is ever reused";
    let cure = "choose a directory that has locks";
    WARNING.give(
        stem,
        format_args!("cannot lock a file: {error}; {consequence}; {cure}"),
    );
}

pub fn warn_of_no_pool(pattern: &[u8], reason: fmt::Arguments, cure: &str) {
    static WARNING: Warning = Warning::new();
    let consequence = "the profile is written at exit instead";
    WARNING.give(
        pattern,
        format_args!("%c is ignored, {reason}; {consequence}; {cure}"),
    );
}
