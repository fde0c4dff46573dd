//! Overwrites a file that a rename cannot replace, such as a bind mount or one with hard links.
//!
//! The whole result is staged first, and the file grows to its new size before any old byte
//! changes. So a full disk or a quota leaves the old content.

use std::fs::File;
use std::io::{self, Cursor, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use instrlower_profdata::TEMPORARY_FILE_PREFIX;
use tempfile::NamedTempFile;
use thiserror::Error;

/// The context of an error that came after old bytes had changed.
#[derive(Debug, Error)]
enum Damaged {
    #[error("it may be partly overwritten")]
    ResultLost,
    #[error("it may be partly overwritten, and the whole result is in {}", .0.display())]
    ResultKept(PathBuf),
}

/// Whether staging in another place may succeed: the fault was not the content's, and the output is
/// still as it was.
pub fn may_retry(error: &anyhow::Error) -> bool {
    error.is::<io::Error>() && !error.is::<Damaged>()
}

/// Stages what `fill` writes in the temporary directory or, if that fails, in memory.
pub fn write<T>(path: &Path, fill: &impl Fn(&mut dyn Write) -> Result<T>) -> Result<T> {
    match through_temporary_directory(path, fill) {
        Err(error) if may_retry(&error) => through_memory(path, fill),
        outcome => outcome,
    }
}

fn through_temporary_directory<T>(
    path: &Path,
    fill: &impl Fn(&mut dyn Write) -> Result<T>,
) -> Result<T> {
    let mut staged = NamedTempFile::with_prefix(TEMPORARY_FILE_PREFIX)?;
    let result = fill(staged.as_file_mut())?;
    staged.as_file().sync_data()?;
    copy(staged, path)?;
    Ok(result)
}

fn through_memory<T>(path: &Path, fill: &impl Fn(&mut dyn Write) -> Result<T>) -> Result<T> {
    let mut bytes = Vec::new();
    let result = fill(&mut bytes)?;
    let mut staged = Cursor::new(bytes);
    let overwrite = Overwrite::prepare(path, &mut staged)?;
    overwrite.finish(&mut staged).context(Damaged::ResultLost)?;
    Ok(result)
}

/// Copies `staged` over `path`. If that fails after old bytes have changed, `staged` is kept.
pub fn copy(mut staged: NamedTempFile, path: &Path) -> Result<()> {
    let overwrite = Overwrite::prepare(path, staged.as_file_mut())?;
    overwrite.finish(staged.as_file_mut()).with_context(|| {
        staged.disable_cleanup(true);
        Damaged::ResultKept(staged.path().to_owned())
    })
}

/// A file that has room for its new content, and still begins with its old.
struct Overwrite {
    file: File,
    old_size: u64,
    new_size: u64,
}

impl Overwrite {
    /// Writes the part of `content` that lies past the file's end, or leaves the file as it was.
    fn prepare(path: &Path, content: &mut (impl Read + Seek)) -> io::Result<Self> {
        let mut file = File::options().write(true).open(path)?;
        let old_size = file.seek(SeekFrom::End(0))?;
        let new_size = content.seek(SeekFrom::End(0))?;
        content.seek(SeekFrom::Start(old_size))?;
        // Some file systems report a lack of room only on a sync.
        if let Err(error) = io::copy(content, &mut file).and_then(|_| file.sync_data()) {
            file.set_len(old_size)?;
            return Err(error);
        }
        Ok(Self {
            file,
            old_size,
            new_size,
        })
    }

    /// Replaces the old bytes.
    fn finish(mut self, content: &mut (impl Read + Seek)) -> io::Result<()> {
        content.rewind()?;
        self.file.rewind()?;
        io::copy(&mut content.take(self.old_size), &mut self.file)?;
        self.file.set_len(self.new_size)?;
        self.file.sync_data()
    }
}
