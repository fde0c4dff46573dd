//! Recognises raw files and YAML, and reads them if this build can.

use crate::{Profile, ReadError};

pub(super) const RAW_MAGIC: &[u8] = b"\x81rforpm\xff";
/// Heads what `show --memory` prints for a raw file.
pub(super) const RAW_LISTING: &str = "MemprofProfile:";

/// Whether `bytes` begin with a raw file's magic number, or are a truncated one.
pub(crate) fn has_raw_magic(bytes: &[u8]) -> bool {
    RAW_MAGIC.starts_with(&bytes[..bytes.len().min(RAW_MAGIC.len())])
}

/// Whether a text file is YAML rather than a text profile, in which a number would follow the
/// first name.
pub(crate) fn is_yaml(text: &[u8]) -> bool {
    const BEGINNINGS: [&str; 5] = [
        "---",
        "%YAML",
        "HeapProfileRecords:",
        "DataAccessProfiles:",
        RAW_LISTING,
    ];
    let mut lines = text
        .split(|&byte| byte == b'\n')
        .map(<[u8]>::trim_ascii)
        .filter(|line| !matches!(line, [] | [b'#', ..]));
    let begins_as_yaml = |line: &[u8]| BEGINNINGS.iter().any(|it| line.starts_with(it.as_bytes()));
    lines.next().is_some_and(begins_as_yaml)
        && !lines.next().is_some_and(|line| line[0].is_ascii_digit())
}

#[derive(Default)]
pub(crate) struct HeapReader {
    #[cfg(feature = "memprof")]
    binary: Option<std::sync::Arc<super::raw::ProfiledBinary>>,
}

#[cfg(feature = "memprof")]
impl HeapReader {
    pub fn for_binary(path: &std::path::Path) -> Result<Self, ReadError> {
        let binary = Some(super::raw::ProfiledBinary::open(path)?.into());
        Ok(Self { binary })
    }

    pub fn read_raw(&self, bytes: &[u8]) -> Result<Profile, ReadError> {
        super::raw::read(bytes, self.binary.as_ref())
    }

    pub fn read_yaml(&self, text: &[u8]) -> Result<Vec<Profile>, ReadError> {
        super::yaml::read(text)
    }
}

#[cfg(not(feature = "memprof"))]
impl HeapReader {
    const UNSUPPORTED: &str = "MemProf heap profiles are supported here only in the indexed format; convert this one with instrlower-profdata merge";

    pub fn read_raw(&self, _: &[u8]) -> Result<Profile, ReadError> {
        Err(ReadError::Unsupported(Self::UNSUPPORTED.into()))
    }

    pub fn read_yaml(&self, _: &[u8]) -> Result<Vec<Profile>, ReadError> {
        Err(ReadError::Unsupported(Self::UNSUPPORTED.into()))
    }
}
