//! What can go wrong, at each step.

use std::io;
use std::path::PathBuf;
use std::sync::Arc;

// The causes of `ReadError::Unsupported` that several readers give.
pub(crate) const CORRELATED_UNSUPPORTED: &str = "correlated raw profiles, whose function records \
    stay in the binary, are not supported; convert this one with llvm-profdata first";
pub(crate) const SAMPLE_UNSUPPORTED: &str =
    "sample profiles are not supported, only instrumentation profiles";

/// Why a path gave no inputs.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum DiscoveryError {
    /// The path does not exist, or cannot be reached.
    #[error("{}: {cause}", path.display())]
    Missing {
        /// As it was given.
        path: PathBuf,
        /// What the operating system said.
        cause: io::Error,
    },
    /// A directory, or one below it, cannot be listed.
    #[error("{}: {cause}", directory.display())]
    Search {
        /// As it was given.
        directory: PathBuf,
        /// What the operating system said, and of which path.
        cause: io::Error,
    },
}

/// Why the bytes of one file gave no profile. The caller knows the file's name, and should add it.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ReadError {
    /// A binary profile ends before a section does.
    #[error("truncated in the {section}: wanted {wanted} bytes at offset {offset}, found {found}")]
    Truncated {
        /// The part of the file that is cut.
        section: &'static str,
        /// Where the missing piece begins.
        offset: u64,
        /// The size of the missing piece.
        wanted: u64,
        /// How much of it is there.
        found: u64,
    },
    /// A binary profile contradicts itself.
    #[error("malformed {section}: {cause}")]
    Malformed {
        /// The part of the file at fault.
        section: &'static str,
        /// The contradiction.
        cause: String,
    },
    /// A text profile is cut or mistyped.
    #[error("line {line}: {cause}")]
    Text {
        /// Counted from 1.
        line: usize,
        /// What was expected, and what was there.
        cause: String,
    },
    /// The file holds something that this library would have to drop.
    #[error("{0}")]
    Unsupported(String),
    /// The file is in none of the formats.
    #[error("not a raw, indexed or text profile: {0}")]
    NotAProfile(&'static str),
    /// The file, or what it unpacks to, is past a documented limit.
    #[error("too large: {0}")]
    TooLarge(&'static str),
    /// A store's run file needs a build file that is missing or bad.
    #[error(
        "its build file {}: {cause}; without that file, the next run of the program writes it again",
        path.display()
    )]
    Build {
        /// Where the build file should be.
        path: PathBuf,
        /// What is wrong with it, which all its runs share.
        cause: Arc<ReadError>,
    },
    /// A raw MemProf file was given to a reader that has no profiled binary.
    #[error(
        "a raw MemProf profile means nothing without the program that wrote it (build ID: {build_id}); name that with --profiled-binary"
    )]
    NoProfiledBinary {
        /// That program's, in hexadecimal, or "none".
        build_id: String,
    },
    /// The profiled binary is missing or bad, or is not the one that wrote a raw MemProf file.
    #[error("the profiled binary {}: {cause}", path.display())]
    ProfiledBinary {
        /// As it was given.
        path: PathBuf,
        /// What is wrong with it.
        cause: String,
    },
    /// The operating system refused.
    #[error(transparent)]
    Io(#[from] io::Error),
}

impl ReadError {
    #[cold]
    pub(crate) fn malformed(section: &'static str, cause: impl Into<String>) -> Self {
        let cause = cause.into();
        Self::Malformed { section, cause }
    }
}

/// Why a merge cannot go on.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum MergeError {
    /// Two inputs count different things.
    #[error("cannot merge {first} ({first_kind}) with {second} ({second_kind})")]
    Kinds {
        /// The earlier input.
        first: String,
        /// What the earlier input holds.
        first_kind: &'static str,
        /// The later input.
        second: String,
        /// What the later input holds.
        second_kind: &'static str,
    },
    /// The named input would take the result past a documented limit.
    #[error(
        "{0}: the merged profile would pass 2^32 counters, value sites or bytes of names, or 2^29 MemProf frames and blocks"
    )]
    TooLarge(String),
}

/// Why a merged profile cannot be written as asked.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum WriteError {
    /// The LLVM release is not one that this library knows.
    #[error("cannot write for LLVM {0}: the known releases are 12 to 22")]
    UnknownRelease(u32),
    /// The indexed version is not one that this library writes.
    #[error("cannot write indexed version {0}: the versions written are 7 to 13")]
    UnknownVersion(u32),
    /// The version has no place for something in the profile.
    #[error("indexed version {version} cannot hold {what}, which need version {needs} or later")]
    VersionTooOld {
        /// The version asked for.
        version: u32,
        /// What would be lost.
        what: &'static str,
        /// The first version that has a place for it.
        needs: u32,
    },
    /// The version of the MemProf section is not one that this library writes.
    #[error("cannot write MemProf version {0}: the versions written are 0 to 4")]
    UnknownMemProfVersion(u32),
    /// The target's release cannot read the target's version of the MemProf section.
    #[error("LLVM {release} cannot read MemProf version {version}")]
    MemProfVersionUnread {
        /// The version asked for.
        version: u32,
        /// The release asked for.
        release: u32,
    },
    /// A heap profile's GUIDs were made up, and overfill one bucket of its hash table.
    #[error("the GUIDs of over 65,535 functions in the heap profile end in the same bits")]
    CollidingGuids,
    /// The name would read back as something else.
    #[error("the text format cannot hold the name {0:?}; write an indexed profile instead")]
    NameNotText(String),
    /// The operating system refused.
    #[error(transparent)]
    Io(#[from] io::Error),
}
