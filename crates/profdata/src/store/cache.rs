//! Finds a run's build file, and decodes each build file once.

use std::fs::{self, File, Metadata};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::time::SystemTime;

use instrlower_format::raw::RecordLayout;
use instrlower_format::store::build::EXTENSION;

use super::HEADER;
use super::build::Build;
use crate::ReadError;
use crate::program_cache::{CachedProgram, ProgramCache};

/// A bad build is remembered too, since each of its runs will ask for it.
type Outcome = Result<Arc<Build>, Arc<ReadError>>;

/// It is entered before it is decoded, so that only one thread decodes it.
struct CachedBuild {
    identity: Identity,
    outcome: OnceLock<Outcome>,
}

impl CachedProgram for CachedBuild {
    /// A test suite may count into one store from many small programs.
    const MOST_KEPT: usize = 256;
}

/// A build file never changes, but a damaged copy may be in another store, or be replaced.
#[derive(PartialEq, Eq)]
struct Identity {
    path: PathBuf,
    length: u64,
    modified: Option<SystemTime>,
}

/// The build with this `hash`, in the directory of the file `run`.
pub(super) fn build_beside(
    run: &Path,
    hash: u64,
    programs: &ProgramCache,
) -> Result<Arc<Build>, ReadError> {
    let path = run.with_file_name(format!("{hash:016x}.{EXTENSION}"));
    let find = || -> Outcome {
        let metadata = fs::metadata(&path).map_err(ReadError::Io)?;
        if !metadata.is_file() {
            return Err(ReadError::NotAProfile("it is not a regular file").into());
        }
        let build = find_or_read(&path, &metadata, programs)?;
        if build.hash != hash {
            let cause = format!("it is that of another build, {:016x}", build.hash);
            return Err(ReadError::malformed(HEADER, cause).into());
        }
        Ok(build)
    };
    find().map_err(|cause| ReadError::Build { path, cause })
}

pub(super) fn find_or_read(path: &Path, metadata: &Metadata, programs: &ProgramCache) -> Outcome {
    let identity = Identity {
        path: path.into(),
        length: metadata.len(),
        modified: metadata.modified().ok(),
    };
    // The cache measures programs in functions. This is about as many as the file has room for.
    let functions = metadata.len().min(u32::MAX.into()) / RecordLayout::MAX_SIZE as u64;
    let mut entries = programs.lock();
    let known = entries.find(functions, |known: &CachedBuild| known.identity == identity);
    let entry = known.unwrap_or_else(|| {
        let outcome = OnceLock::new();
        let entry = Arc::new(CachedBuild { identity, outcome });
        entries.insert(functions, entry.clone());
        entry
    });
    drop(entries);
    if let Some(outcome) = entry.outcome.get() {
        return outcome.clone();
    }
    // A failure to open the file is not remembered, since it may pass.
    let file = File::open(path).map_err(ReadError::Io)?;
    let read = || Ok(Arc::new(Build::read(&file, programs)?));
    entry.outcome.get_or_init(read).clone()
}
