//! The tests that runners knew of during a recording, whether or not they ran.
//!
//! Many processes append to one file, `ctest.cmake` among them. A line is a [`Kind`]'s word and two
//! fields in hexadecimal, each after a space.

use std::collections::{BTreeSet, HashMap};
use std::fs::Permissions;
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use anyhow::Result;
use fs_err as fs;

use crate::data::{self, Data};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    /// One of ctest's. The detail is the `--gtest_filter` in its command, if there is one.
    Ctest,
    /// A test in a Rust binary, which the subject identifies. The detail is its name there.
    Rust,
    /// The same, but marked `#[ignore]`.
    Ignored,
    /// A Rust binary that ran as one test.
    Binary,
    /// All doctests of the package that the subject names.
    Doctests,
}

impl Kind {
    const ALL: [Self; 5] = [
        Self::Ctest,
        Self::Rust,
        Self::Ignored,
        Self::Binary,
        Self::Doctests,
    ];

    fn word(self) -> &'static str {
        match self {
            Self::Ctest => "ctest",
            Self::Rust => "rust",
            Self::Ignored => "ignored",
            Self::Binary => "binary",
            Self::Doctests => "doctests",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Entry {
    pub kind: Kind,
    pub subject: Vec<u8>,
    pub detail: Vec<u8>,
}

impl Entry {
    pub fn new(kind: Kind, subject: impl Into<Vec<u8>>, detail: impl Into<Vec<u8>>) -> Self {
        Self {
            kind,
            subject: subject.into(),
            detail: detail.into(),
        }
    }

    /// The name that the test's counts carry.
    pub fn name(&self) -> Vec<u8> {
        match self.kind {
            Kind::Ctest | Kind::Binary => self.subject.clone(),
            Kind::Rust | Kind::Ignored => [&self.subject[..], &self.detail].join(&b' '),
            Kind::Doctests => [&self.subject[..], b" doctests"].concat(),
        }
    }

    fn parse(line: &str) -> Option<Self> {
        let (word, subject, detail) = fields(line)?;
        let kind = Kind::ALL.into_iter().find(|kind| kind.word() == word)?;
        Some(Self::new(kind, subject, detail))
    }
}

fn fields(line: &str) -> Option<(&str, Vec<u8>, Vec<u8>)> {
    let mut fields = line.split(' ');
    let word = fields.next()?;
    let mut bytes = || hex::decode(fields.next()?).ok();
    Some((word, bytes()?, bytes()?))
}

/// `ctest.cmake` spells this path too.
fn path(data: &Data) -> PathBuf {
    data.path("runners/roster/tests")
}

fn open(data: &Data) -> Result<fs::File> {
    let path = path(data);
    path.parent().map(fs::create_dir_all).transpose()?;
    Ok(fs::File::options().append(true).create(true).open(path)?)
}

/// Runners may run as other users.
pub fn create(data: &Data) -> Result<()> {
    let _ = open(data)?.set_permissions(Permissions::from_mode(0o666));
    Ok(())
}

/// Many processes may do this at once, since each makes one write.
pub fn add(data: &Data, entries: impl IntoIterator<Item = Entry>) -> Result<()> {
    let mut lines = Vec::new();
    for entry in entries {
        let (subject, detail) = (hex::encode(entry.subject), hex::encode(entry.detail));
        writeln!(lines, "{} {subject} {detail}", entry.kind.word())?;
    }
    Ok(open(data)?.write_all(&lines)?)
}

pub fn read(data: &Data) -> BTreeSet<Entry> {
    let bytes = fs::read(path(data)).unwrap_or_default();
    (String::from_utf8_lossy(&bytes).lines())
        .filter_map(Entry::parse)
        .collect()
}

/// The names of all tests that a runner knew of, but for ignored ones. They need not have run.
pub fn announced(data: &Data) -> BTreeSet<Vec<u8>> {
    (read(data).iter().filter(|it| it.kind != Kind::Ignored))
        .map(Entry::name)
        .collect()
}

/// For each of ctest's tests, those that depend on it or on a fixture that it sets up.
///
/// The lines for that are `provides` or `needs`, a test's name, and the name of what is meant.
pub fn dependents(data: &Data) -> HashMap<Vec<u8>, BTreeSet<Vec<u8>>> {
    let bytes = fs::read(path(data)).unwrap_or_default();
    let text = String::from_utf8_lossy(&bytes);
    let rows = |wanted: &'static str| {
        text.lines()
            .filter_map(fields)
            .filter(move |it| it.0 == wanted)
    };
    let mut providers = HashMap::<_, Vec<_>>::new();
    for (_, test, what) in rows("provides") {
        providers.entry(what).or_default().push(test);
    }
    let mut dependents = HashMap::<_, BTreeSet<_>>::new();
    for (_, test, what) in rows("needs") {
        let named = what.strip_prefix(b"DEPENDS ").map(Vec::from);
        for provider in providers
            .get(&what)
            .into_iter()
            .flatten()
            .cloned()
            .chain(named)
        {
            dependents.entry(provider).or_default().insert(test.clone());
        }
    }
    dependents
}

pub fn forget(data: &Data) -> Result<()> {
    data::remove_directory(&data.path("runners/roster"))
}
