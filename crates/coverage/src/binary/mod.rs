//! A file that has a coverage mapping.

mod extract;
mod sections;

use std::ffi::OsStr;
use std::fs;
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use object::ReadCache;
use object::read::archive::ArchiveFile;

use crate::decode::{self, Budget, ByteOrder};
use crate::error::{BinaryError, Cause, Result, damaged_object};
use sections::Sections;

/// An executable, shared library, relocatable object or archive that has a coverage mapping.
///
/// It knows only where the mapping lies, and keeps no file open.
#[derive(Clone, Debug)]
pub struct Binary {
    path: PathBuf,
    build_id: Option<Vec<u8>>,
    /// The file itself, or those members of an archive that have a mapping.
    pub(crate) objects: Vec<Object>,
}

impl Binary {
    /// Reads the file's headers, and no more of it.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, BinaryError> {
        let path = path.as_ref();
        let (file, stamp) = open_file(path)?;
        // Read apart, since the cache would not tell a failing disk from a short file.
        let mut magic = [0; 8];
        file.read_exact_at(&mut magic[..stamp.size.min(8) as usize], 0)?;
        let data = &ReadCache::new(file);
        let (mut objects, mut build_id) = (Vec::new(), None);
        if magic == object::archive::MAGIC || magic == object::archive::THIN_MAGIC {
            objects = members(path, stamp, data)?;
        } else {
            let mut sections = Sections::find(data, 0..stamp.size)?;
            build_id = sections.build_id.take();
            objects.push(Object::new(path, stamp, sections));
        }
        let Some(first) = objects.first() else {
            return Err(Cause::NoMapping.into());
        };
        first.check_version()?;
        Ok(Self {
            path: path.to_owned(),
            build_id,
            objects,
        })
    }

    /// The path that it was opened by.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Its GNU build id or Mach-O UUID, which profiles call its binary id.
    pub fn build_id(&self) -> Option<&[u8]> {
        self.build_id.as_deref()
    }

    /// Every source file that its mapping names, once, spelt as in [`File::path`](crate::File::path).
    pub fn sources(&self) -> Result<Vec<PathBuf>, BinaryError> {
        let mut budget = Budget::for_size(self.mapping_size());
        let mut sources = Vec::new();
        for object in &self.objects {
            let section = object.read(&object.open()?, &object.sections.file_tables)?;
            for table in decode::file_tables(&section, object.order()) {
                sources.extend(table?.paths(&mut budget)?);
            }
        }
        sources.sort_unstable();
        sources.dedup();
        Ok(sources.into_iter().map(PathBuf::from).collect())
    }

    /// The bytes in all the sections that make up its mapping.
    pub(crate) fn mapping_size(&self) -> u64 {
        (self.objects.iter().map(|object| object.sections.size())).sum()
    }
}

/// The members of an archive that have a mapping.
fn members(path: &Path, stamp: Stamp, data: &ReadCache<fs::File>) -> Result<Vec<Object>> {
    let mut objects = Vec::new();
    for member in ArchiveFile::parse(data).map_err(damaged_object)?.members() {
        let member = member.map_err(damaged_object)?;
        let name = Path::new(OsStr::from_bytes(member.name()));
        let find = || {
            if member.is_thin() {
                let path = path.with_file_name("").join(name);
                let (file, stamp) = open_file(&path)?;
                let sections = Sections::find(&ReadCache::new(file), 0..stamp.size)?;
                return Ok(Object::new(&path, stamp, sections));
            }
            let (start, size) = member.file_range();
            if start.saturating_add(size) > stamp.size {
                return Err(damaged_object("it is cut short"));
            }
            let sections = Sections::find(data, start..start + size)?;
            Ok(Object::new(path, stamp, sections))
        };
        match find() {
            Ok(object) => objects.push(object),
            Err(error) if error.is_uninstrumented() => {}
            Err(error) => return Err(Cause::Member(name.to_owned(), error).into()),
        }
    }
    Ok(objects)
}

/// Tells whether a file is still the one whose headers were read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Stamp {
    size: u64,
    modified: SystemTime,
}

fn open_file(path: &Path) -> Result<(fs::File, Stamp)> {
    // Opening a named pipe would wait for a writer.
    if !fs::metadata(path)?.is_file() {
        return Err(Cause::NotAnObject.into());
    }
    let file = fs::File::open(path)?;
    let metadata = file.metadata()?;
    let stamp = Stamp {
        size: metadata.len(),
        modified: metadata.modified()?,
    };
    Ok((file, stamp))
}

/// One object file, which may lie inside an archive.
#[derive(Clone, Debug)]
pub(crate) struct Object {
    path: PathBuf,
    stamp: Stamp,
    pub sections: Sections,
}

impl Object {
    fn new(path: &Path, stamp: Stamp, sections: Sections) -> Self {
        Self {
            path: path.to_owned(),
            stamp,
            sections,
        }
    }

    pub fn order(&self) -> ByteOrder {
        self.sections.order
    }

    pub fn open(&self) -> Result<fs::File> {
        let (file, stamp) = open_file(&self.path)?;
        if stamp != self.stamp {
            return Err(Cause::Changed.into());
        }
        Ok(file)
    }

    /// Joins sections as a linker would, each at a multiple of 8.
    pub fn read(&self, file: &fs::File, sections: &[Range<u64>]) -> Result<Vec<u8>> {
        let size = |section: &Range<u64>| (section.end - section.start) as usize;
        let padded = |section| size(section).next_multiple_of(decode::ALIGNMENT);
        let mut bytes = vec![0; sections.iter().map(padded).sum()];
        let (mut start, mut end) = (0, 0);
        for section in sections {
            end = start + size(section);
            file.read_exact_at(&mut bytes[start..end], section.start)?;
            start += padded(section);
        }
        bytes.truncate(end);
        Ok(bytes)
    }

    fn check_version(&self) -> Result<()> {
        let Range { start, end } = self.sections.file_tables[0];
        let header = start..end.min(start + decode::TABLE_HEADER_SIZE);
        let header = self.read(&self.open()?, &[header])?;
        decode::check_version(&header, self.order())
    }
}
