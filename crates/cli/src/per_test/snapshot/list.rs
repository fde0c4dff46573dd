//! A snapshot's list: rows of three fields, each ended by a NUL, and then a digest of all that.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use anyhow::{Result, bail, ensure};
use clap::ValueEnum;

use crate::per_test::work_tree::digest;

const VERSION: &str = "1";

/// What a row's other two fields are. Files are named by their [keys](crate::per_test::work_tree::WorkTree::key).
#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Row {
    /// The first: the list's version.
    Version,
    /// The name of one of the store's runs, and a digest of all their names.
    Runs,
    /// The root of the work tree, from the data directory.
    Root,
    /// A test's name, which its runs have too, unless they are damaged.
    Test,
    /// A file of the work tree or an input of the build, and its fingerprint.
    File,
    /// A source as a mapping spells it, and its key.
    Source,
    /// A source, and the digest of its copy.
    Text,
    /// A binary, and the digest of its mapping's copy.
    Mapping,
    /// A build that ran. Its mapping is that of the row before.
    Build,
    /// A source whose code may also run without being counted, and a clause that says how.
    Uncounted,
    /// A binary that was replaced after it had run.
    Rebuilt,
    /// Why the counts may not be those of these sources.
    Doubt,
    /// A command of the recording has failed.
    Failure,
}

pub struct Writer(Vec<u8>);

impl Writer {
    pub fn new() -> Self {
        let mut new = Self(Vec::new());
        new.add(Row::Version, VERSION, "");
        new
    }

    pub fn add(&mut self, row: Row, key: impl AsRef<OsStr>, value: impl AsRef<OsStr>) {
        let row = row.to_possible_value().expect("none is skipped");
        for field in [row.get_name().as_ref(), key.as_ref(), value.as_ref()] {
            self.0.extend(field.as_bytes().iter().chain(&[0]));
        }
    }

    pub fn finish(mut self) -> Vec<u8> {
        self.0.extend(digest(&self.0).bytes());
        self.0
    }
}

pub fn read(bytes: &[u8]) -> Result<Vec<(Row, &OsStr, &OsStr)>> {
    let fields = Vec::from_iter(bytes.split(|&byte| byte == 0).map(OsStr::from_bytes));
    let (rows @ [[_, version, _], ..], [checksum]) = fields.as_chunks() else {
        bail!("it is cut short");
    };
    ensure!(
        *version == VERSION,
        "its version is {version:?}, and not {VERSION}"
    );
    ensure!(
        **checksum == *digest(&bytes[..bytes.len() - checksum.len()]),
        "it is damaged"
    );
    let row =
        |word: &OsStr| Row::from_str(&word.to_string_lossy(), false).map_err(anyhow::Error::msg);
    rows.iter()
        .map(|&[word, key, value]| Ok((row(word)?, key, value)))
        .collect()
}
