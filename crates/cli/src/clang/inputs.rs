//! What each object and binary was made from, and when. It tells whether a recording is of today's sources.
//!
//! `inputs/` in the data directory has a file for each output. It begins with fields that end in a NUL: when the
//! step began, its directory, its output, and then each input or directory of system headers after a letter
//! that says which. clang appends each header that it reads, one a line.

use std::env;
use std::ffi::OsStr;
use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::path::{self, Path, PathBuf};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use anyhow::Result;
use fs_err as fs;

use super::invocation::Invocation;
use crate::data::{self, Data};
use crate::environment::Variables;

/// One compilation or link. All paths are absolute.
pub struct Inputs {
    pub start: SystemTime,
    pub output: PathBuf,
    /// Sources, headers, objects and libraries.
    pub files: Vec<PathBuf>,
    /// clang gives the code of headers under these no counters.
    pub system_directories: Vec<PathBuf>,
}

/// Returns the variables with which clang adds the headers.
pub(super) fn begin(data: &Data, invocation: &Invocation) -> Result<Variables> {
    let Some(output) = invocation.outputs().pop().map(path::absolute).transpose()? else {
        return Ok(Vec::new());
    };
    let path = (data.path("inputs")).join(data::digest(output.as_os_str().as_bytes()));
    fs::create_dir_all(data.path("inputs"))?;
    let mut file = fs::File::create(&path)?;
    // File times come from a coarser clock than the system's.
    let start = file.metadata()?.modified()?.duration_since(UNIX_EPOCH)?;
    let mut fields = format!("{}\0", start.as_nanos()).into_bytes();
    let mut add = |kind: &str, path: &OsStr| {
        fields.extend([kind.as_bytes(), path.as_bytes(), b"\0"].concat())
    };
    add("", env::current_dir()?.as_os_str());
    add("", output.as_os_str());
    for input in invocation.sources.iter().chain(&invocation.linked_files()) {
        add("i", input.as_os_str());
    }
    for option in ["-isystem", "-idirafter"] {
        invocation
            .values_of(option)
            .for_each(|directory| add("s", directory));
    }
    file.write_all(&fields)?;
    Ok(vec![
        ("CC_PRINT_HEADERS", "1".into()),
        ("CC_PRINT_HEADERS_FILE", path.into()),
    ])
}

impl Inputs {
    /// Those of the outputs that are still there.
    pub fn all(data: &Data) -> impl Iterator<Item = Self> {
        let files = fs::read_dir(data.path("inputs"))
            .into_iter()
            .flatten()
            .flatten();
        let all = files.filter_map(|file| Self::parse(&fs::read(file.path()).ok()?));
        all.filter(|it| it.output.is_file())
    }

    fn parse(bytes: &[u8]) -> Option<Self> {
        let mut fields = bytes.split(|&byte| byte == 0);
        let headers = fields
            .next_back()?
            .split(|&byte| byte == b'\n')
            .filter(|it| !it.is_empty());
        let start = str::from_utf8(fields.next()?).ok()?.parse().ok()?;
        let directory = Path::new(OsStr::from_bytes(fields.next()?));
        let absolute = |path: &[u8]| directory.join(OsStr::from_bytes(path));
        let output = absolute(fields.next()?);
        let of_kind =
            |kind: &'static [u8]| fields.clone().filter_map(move |it| it.strip_prefix(kind));
        Some(Self {
            start: UNIX_EPOCH + Duration::from_nanos(start),
            output,
            files: of_kind(b"i").chain(headers).map(absolute).collect(),
            system_directories: of_kind(b"s").map(absolute).collect(),
        })
    }
}
