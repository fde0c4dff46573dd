//! What a store knows of a run, besides its counts.

use std::path::PathBuf;
use std::time::SystemTime;

/// Whether a profile comes from a store, and from which kind of file.
#[derive(Clone, Debug, Default)]
pub(crate) enum Origin {
    #[default]
    Other,
    Build,
    Run(Box<Run>),
}

/// One load of an executable or library that counted into a store, with the processes forked since.
///
/// The image's build ID is in [`Profile::binary_ids`](crate::Profile::binary_ids).
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Run {
    /// The executable or library, on the machine where it ran. It is empty if it was not known.
    pub image: PathBuf,
    /// When the image was loaded.
    pub start_time: SystemTime,
    /// The process that loaded it, unless that had not begun to count when the file was read.
    pub first_process: Option<Process>,
    /// The descendants of that process, in the order of their forks.
    pub children: Vec<Process>,
    /// The names of the tests that they counted for, sorted. They need not be UTF-8.
    pub tests: Vec<Vec<u8>>,
}

impl Run {
    /// Whether the first process and all its descendants have [exited](Process::exited).
    pub fn ended_normally(&self) -> bool {
        self.first_process.is_some_and(|first| first.exited)
            && self.children.iter().all(|child| child.exited)
    }
}

/// A process of a [`Run`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Process {
    /// Its process ID, in its own PID namespace.
    pub id: u64,
    /// Whether it has exited normally, or unloaded the image. If not, it was killed, called `_exit`,
    /// ran another program or is still running: a store cannot tell which.
    pub exited: bool,
}
