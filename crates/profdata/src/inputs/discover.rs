//! Turns the paths that a user names into the inputs of a merge.

use std::fs;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use crate::DiscoveryError;

/// Begins the name of an output, or of a store's file, that is still being written, or that a kill
/// left behind. [`Input::discover`] passes over such files.
pub const TEMPORARY_FILE_PREFIX: &str = instrlower_format::store::TEMPORARY_PREFIX;

/// A path to merge, and how many times it counts.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Input {
    /// A file, `-` for standard input, or a directory that [`Input::discover`] has yet to search.
    pub path: PathBuf,
    /// The factor for its counts.
    pub weight: u64,
}

impl Input {
    /// An input that counts once.
    pub fn new(path: impl Into<PathBuf>) -> Self {
        Self::weighted(path, 1)
    }

    /// An input that counts `weight` times.
    pub fn weighted(path: impl Into<PathBuf>, weight: u64) -> Self {
        let path = path.into();
        Self { path, weight }
    }

    /// The inputs that this one stands for. A directory gives every file below it that passes
    /// `keep`, in order of name and with the directory's weight. Anything else gives itself.
    pub fn discover(self, keep: impl FnMut(&Path) -> bool) -> Result<Vec<Self>, DiscoveryError> {
        if is_standard_input(&self.path) {
            return Ok(vec![self]);
        }
        match fs::metadata(&self.path) {
            Ok(metadata) if metadata.is_dir() => self.search(keep),
            Ok(_) => Ok(vec![self]),
            Err(cause) => Err(DiscoveryError::Missing {
                path: self.path,
                cause,
            }),
        }
    }

    fn search(self, mut keep: impl FnMut(&Path) -> bool) -> Result<Vec<Self>, DiscoveryError> {
        let mut found = Vec::new();
        for entry in WalkDir::new(&self.path)
            .follow_links(true)
            .sort_by_file_name()
        {
            let path = match entry {
                Ok(entry) if entry.file_type().is_file() => entry.into_path(),
                Ok(_) => continue,
                Err(error) if error.loop_ancestor().is_some() => continue,
                Err(error) => match error.path() {
                    // A dangling link is one bad input, and reading it will say so.
                    Some(path) if !path.exists() => path.to_owned(),
                    _ => {
                        let (directory, cause) = (self.path, error.into());
                        return Err(DiscoveryError::Search { directory, cause });
                    }
                },
            };
            if !is_temporary(&path) && keep(&path) {
                found.push(Self::weighted(path, self.weight));
            }
        }
        // A directory can list a name twice if its file is replaced meanwhile, as a store's are.
        found.dedup();
        Ok(found)
    }
}

pub(super) fn is_standard_input(path: &Path) -> bool {
    path.as_os_str() == "-"
}

fn is_temporary(path: &Path) -> bool {
    path.file_name().is_some_and(|name| {
        name.as_encoded_bytes()
            .starts_with(TEMPORARY_FILE_PREFIX.as_bytes())
    })
}
