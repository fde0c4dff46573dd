//! The tables of source files.
//!
//! A table is four 32-bit words (0, the size of the rest, 0, the version less 1), the number of
//! paths, and a [`Chunk`] in which each path follows its length.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path, PathBuf};

use super::cursor::{ByteOrder, Cursor, aligned_items};
use super::text::{Budget, Chunk};
use crate::error::{Cause, Result};

pub(crate) const TABLE_HEADER_SIZE: u64 = 16;
const CUT_SHORT: &str = "a table of source files is cut short";

pub(crate) struct FileTable<'a> {
    /// Function records refer to the table by the MD5 of these bytes.
    pub encoded: &'a [u8],
    /// Whether the first path is the compiler's working directory.
    has_directory: bool,
}

pub(crate) fn file_tables(
    section: &[u8],
    order: ByteOrder,
) -> impl Iterator<Item = Result<FileTable<'_>>> {
    aligned_items(section, CUT_SHORT, move |cursor| {
        let (size, version) = read_header(cursor, order)?;
        Ok(FileTable {
            encoded: cursor.take(size)?,
            has_directory: version >= 6,
        })
    })
}

pub(crate) fn check_version(header: &[u8], order: ByteOrder) -> Result<()> {
    read_header(&mut Cursor::new(header, CUT_SHORT), order).map(drop)
}

/// Returns the size of the rest of the table, and its version.
fn read_header(cursor: &mut Cursor, order: ByteOrder) -> Result<(u32, u64)> {
    let mut word = || cursor.u32(order);
    let [_, size, _, version] = [word()?, word()?, word()?, word()?];
    match u64::from(version) + 1 {
        version @ 4..=7 => Ok((size, version)),
        version => Err(Cause::Version(version).into()),
    }
}

impl FileTable<'_> {
    /// What function records call the first of [`Self::paths`].
    pub fn first_index(&self) -> u32 {
        self.has_directory.into()
    }

    /// The source files, each joined to the directory if it is relative.
    pub fn paths(&self, budget: &mut Budget) -> Result<Vec<OsString>> {
        let mut cursor = Cursor::new(self.encoded, CUT_SHORT);
        let count = cursor.number()?;
        let plain = Chunk::read(&mut cursor)?.unpack(budget)?;
        let mut cursor = Cursor::new(&plain, CUT_SHORT);
        let mut next_path = || -> Result<&Path> {
            let size = cursor.number()?;
            Ok(Path::new(OsStr::from_bytes(cursor.take(size)?)))
        };
        let directory = self.has_directory.then(&mut next_path).transpose()?;
        let mut paths = Vec::new();
        for _ in self.first_index()..count {
            let path = next_path()?;
            let path = match directory {
                Some(directory) if path.is_relative() => {
                    budget.spend(directory.as_os_str().len())?;
                    without_dots(&directory.join(path))
                }
                _ => path.to_owned(),
            };
            budget.spend(size_of::<OsString>())?;
            paths.push(path.into());
        }
        Ok(paths)
    }
}

/// Resolves `.` and `..` by spelling alone, as the sources may be gone or on another machine.
fn without_dots(path: &Path) -> PathBuf {
    let mut resolved = PathBuf::with_capacity(path.as_os_str().len());
    for component in path.components() {
        match (component, resolved.components().next_back()) {
            (Component::CurDir, _) | (Component::ParentDir, Some(Component::RootDir)) => {}
            (Component::ParentDir, Some(Component::Normal(_))) => drop(resolved.pop()),
            _ => resolved.push(component),
        }
    }
    resolved
}
