//! Tells formats apart by content, and hands the bytes to the right reader.

use std::fs::{File, Metadata};
use std::io::{Read, Seek};
use std::path::Path;

use crate::bytes::WORD;
use crate::error::SAMPLE_UNSUPPORTED;
use crate::limits::{MAX_FILE_SIZE, check_file_size};
use crate::program_cache::ProgramCache;
use crate::store::{self, FileKind};
use crate::{Profile, ReadError, indexed, memprof, raw, text};

/// Enough of a file to tell its format.
const HEAD_SIZE: usize = 1024;
const PAGE_SIZE: usize = 4096;

const RUN_WITHOUT_PATH: &str = "a store's run file means nothing without the build file beside \
    it; give its path or its directory, not its contents";

enum Detected {
    Raw,
    RawMemProf,
    Indexed,
    Text,
    Build,
}

fn detect(bytes: &[u8]) -> Result<Detected, ReadError> {
    let head = &bytes[..bytes.len().min(HEAD_SIZE)];
    let unsupported = |what: &str| Err(ReadError::Unsupported(what.into()));
    match FileKind::of_magic(head) {
        Some(FileKind::Build) => return Ok(Detected::Build),
        Some(FileKind::Run) => return unsupported(RUN_WITHOUT_PATH),
        None => {}
    }
    match head {
        _ if raw::has_magic(head) => Ok(Detected::Raw),
        _ if indexed::has_magic(head) => Ok(Detected::Indexed),
        _ if memprof::has_raw_magic(head) => Ok(Detected::RawMemProf),
        // "SPROF42" and a variant byte as one ULEB128 number, then GCC's AutoFDO.
        [_, 0xe4 | 0xe5, 0xd0, 0xb1, 0xf4, 0xc9, 0x94, 0xa8, 0x53, ..] => {
            unsupported(SAMPLE_UNSUPPORTED)
        }
        _ if head.starts_with(b"adcg*704") => unsupported(SAMPLE_UNSUPPORTED),
        _ if head.starts_with(b"\x7fELF") => {
            Err(ReadError::NotAProfile("it is a program or an object file"))
        }
        [0x1f, 0x8b, ..] => Err(ReadError::NotAProfile("it is compressed with gzip")),
        [0, ..] if head.iter().all(|&byte| byte == 0) => Err(ReadError::NotAProfile(
            "it begins with zeros where a header should be",
        )),
        _ if text::decode_text(head).contains(&0) => Err(ReadError::NotAProfile(
            "it has NUL bytes, and no known magic number",
        )),
        _ => Ok(Detected::Text),
    }
}

/// Whether a file that begins with these bytes (eight are enough) is a raw profile, of counters
/// or of MemProf.
pub fn is_raw_profile(head: &[u8]) -> bool {
    head.len() >= 8 && (raw::has_magic(head) || memprof::has_raw_magic(head))
}

/// Reads profiles of any format.
///
/// It remembers the programs that it has met, which makes further runs of them many times cheaper
/// to read and to merge. Use one reader for a whole merge, from as many threads as you like.
#[derive(Default)]
pub struct Reader {
    programs: ProgramCache,
    verified_names: indexed::VerifiedNames,
    heap: memprof::HeapReader,
}

impl Reader {
    /// A reader that also reads the raw MemProf files of one program, by its debug information.
    #[cfg(feature = "memprof")]
    pub fn with_profiled_binary(path: impl AsRef<Path>) -> Result<Self, ReadError> {
        Ok(Self {
            heap: memprof::HeapReader::for_binary(path.as_ref())?,
            ..Self::default()
        })
    }

    /// Reads a whole file. A raw file, or YAML, may hold several profiles; an empty file holds none.
    ///
    /// A store's run file is refused, since it needs its build file: use [`Reader::read_path`].
    pub fn parse(&self, bytes: &[u8]) -> Result<Vec<Profile>, ReadError> {
        check_file_size(bytes.len() as u64)?;
        if bytes.is_empty() {
            return Ok(Vec::new());
        }
        match detect(bytes)? {
            Detected::Raw => raw::read(bytes, &self.programs),
            Detected::Indexed => Ok(vec![indexed::read(
                bytes,
                &self.programs,
                &self.verified_names,
            )?]),
            Detected::RawMemProf => Ok(vec![self.heap.read_raw(bytes)?]),
            Detected::Text => match text::decode_text(bytes) {
                text if memprof::is_yaml(&text) => self.heap.read_yaml(&text),
                text => Ok(vec![text::read(&text)?]),
            },
            Detected::Build => Ok(vec![store::parse_build(bytes, &self.programs)?]),
        }
    }

    /// Like [`Reader::parse`], through `buffer`, which is worth reusing. What is no profile, or has
    /// a `known_size` past the limit, is refused without being read to its end.
    pub fn read(
        &self,
        mut source: impl Read,
        known_size: Option<u64>,
        buffer: &mut Vec<u8>,
    ) -> Result<Vec<Profile>, ReadError> {
        buffer.clear();
        check_file_size(known_size.unwrap_or(0))?;
        if source.by_ref().take(HEAD_SIZE as u64).read_to_end(buffer)? < HEAD_SIZE {
            return self.parse(buffer);
        }
        detect(buffer)?;
        let mut start = 0;
        // On some processors the kernel copies three times more slowly to an address just past a
        // page's start, which is where `malloc` puts large blocks.
        if let Some(size) = known_size
            && buffer
                .try_reserve((size as usize).saturating_add(2 * PAGE_SIZE))
                .is_ok()
        {
            start = buffer.as_ptr().addr().wrapping_neg() % PAGE_SIZE;
            buffer.resize(start + HEAD_SIZE, 0);
            buffer.copy_within(..HEAD_SIZE, start);
        }
        source.take(MAX_FILE_SIZE).read_to_end(buffer)?;
        self.parse(&buffer[start..])
    }

    /// Reads a store's run file, and keeps each test's counts apart.
    pub fn read_by_test(&self, path: impl AsRef<Path>) -> Result<store::RunByTest, ReadError> {
        store::RunByTest::read(path.as_ref(), &self.programs)
    }

    /// Like [`Reader::read`], for a regular file that is open at `path`, and so may be a store's.
    pub(crate) fn read_file(
        &self,
        mut file: File,
        path: &Path,
        metadata: &Metadata,
        buffer: &mut Vec<u8>,
    ) -> Result<Vec<Profile>, ReadError> {
        buffer.clear();
        file.by_ref().take(WORD as u64).read_to_end(buffer)?;
        let is_llvms =
            buffer.len() == WORD && (raw::has_magic(buffer) || indexed::has_magic(buffer));
        // A store's file gets its name only when it is complete, so even an empty one is damaged.
        let by_name = || FileKind::of_name(path).filter(|_| !is_llvms);
        if let Some(kind) = FileKind::of_magic(buffer).or_else(by_name) {
            return Ok(vec![store::read(
                kind,
                &file,
                path,
                metadata,
                &self.programs,
            )?]);
        }
        file.rewind()?;
        self.read(file, Some(metadata.len()), buffer)
    }
}
