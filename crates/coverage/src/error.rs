//! Why a binary cannot be read.

use std::io;
use std::path::PathBuf;

/// Why a binary's coverage mapping cannot be read. The message leaves the binary's path to the caller.
#[derive(Debug, thiserror::Error)]
#[error(transparent)]
pub struct BinaryError(Box<Cause>);

impl BinaryError {
    /// Whether nothing is wrong with the file, but it has no mapping or is no object file.
    pub fn is_uninstrumented(&self) -> bool {
        matches!(*self.0, Cause::NotAnObject | Cause::NoMapping)
    }

    #[cold]
    pub(crate) fn damaged(what: &'static str) -> Self {
        Cause::DamagedMapping(what).into()
    }
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum Cause {
    #[error(transparent)]
    Io(io::Error),
    #[error("it is not an ELF or Mach-O file, nor an archive of them")]
    NotAnObject,
    #[error("it has no coverage mapping")]
    NoMapping,
    #[error("it changed while it was being read")]
    Changed,
    #[error("it is damaged: {0}")]
    DamagedObject(String),
    #[error("its coverage mapping is damaged: {0}")]
    DamagedMapping(&'static str),
    #[error(
        "its coverage mapping has version {0}, and only versions 4 to 7 (LLVM 11 to 22) can be read"
    )]
    Version(u64),
    #[error("its member {}: {}", .0.display(), .1)]
    Member(PathBuf, BinaryError),
}

impl From<Cause> for BinaryError {
    fn from(cause: Cause) -> Self {
        Self(Box::new(cause))
    }
}

impl From<io::Error> for BinaryError {
    fn from(error: io::Error) -> Self {
        Cause::Io(error).into()
    }
}

pub(crate) type Result<T, E = BinaryError> = std::result::Result<T, E>;

/// Turns the `object` crate's errors into ours, which keeps its types out of the public interface.
pub(crate) fn damaged_object(error: impl ToString) -> BinaryError {
    Cause::DamagedObject(error.to_string()).into()
}
