//! The sources and binaries as they were when the tests ran. Both have changed by the time that anybody
//! asks which tests must run again.
//!
//! | Under `snapshot/` | Holds |
//! |---|---|
//! | `list` | A [`Row`] for each thing that is known |
//! | `copies/DIGEST` | A source file, or a binary's coverage mapping |
//! | `raw/` | The ordinary profiles that were in the store. Tests that are run by hand later add to those |

mod list;
mod take;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use fs_err as fs;
use instrlower_coverage::{Binary, Index, Mapping};

use super::NO_TESTS;
use super::counts::{Portion, Walk};
use super::work_tree::{WorkTree, digest};
use crate::args::DirectoryArg;
use crate::counts::{BuildKey, Counts, is_run_file};
use crate::data::{self, Data, Note};
use crate::job::Job;
use crate::message;
use list::Row;
use take::{Moment, take};

pub struct Snapshot {
    data: Data,
    pub tree: WorkTree,
    pub mapping: Mapping,
    pub tests: BTreeSet<Vec<u8>>,
    /// The fingerprint of each file that the work tree had.
    pub files: BTreeMap<PathBuf, String>,
    /// The digest of each source that existed.
    pub texts: BTreeMap<PathBuf, String>,
    /// The key of each source of the mapping.
    pub keys: HashMap<PathBuf, PathBuf>,
    /// For each source whose code may also run without being counted, a clause that says how.
    pub uncounted: HashMap<PathBuf, String>,
    pub rebuilt: BTreeSet<PathBuf>,
    pub doubts: BTreeSet<String>,
    pub has_failed: bool,
    builds: HashMap<OsString, usize>,
}

fn directory(data: &Data) -> PathBuf {
    data.path("snapshot")
}

/// For the end of `cov`.
pub fn after_command(data: &Data, counts: &Counts, per_test: bool, has_failed: bool) -> Result<()> {
    for path in counts.images.iter().flat_map(|image| &image.paths) {
        if let Ok(path) = path.canonicalize() {
            data.note(Note::Ran, &path)?;
        }
    }
    if !counts.runs.tests.is_empty() {
        return take(data, counts, Moment::AfterCommand { has_failed });
    }
    if per_test {
        message::warning(
            "no test was named, so all counts are outside any test. --per-test knows ctest, cargo test \
             and nextest; another harness must set INSTRLOWER_TEST or call instrlower_test()",
        );
    }
    data::remove_directory(&directory(data))
}

impl Snapshot {
    /// Takes one now if the store has runs that `cov` has not seen, as after `instrlower env`.
    pub fn open(argument: &DirectoryArg) -> Result<Self> {
        let data = Data::find(argument)
            .map_err(|it| anyhow!("{it:#}; run `instrlower cov --per-test -- COMMAND` first"))?;
        let (path, runs) = (directory(&data).join("list"), digest_of_runs(&data));
        let context = || format!("cannot read {}; record the tests again", path.display());
        let mut bytes = fs::read(&path).ok();
        let rows = bytes
            .as_deref()
            .map(list::read)
            .transpose()
            .with_context(context)?;
        if !rows
            .iter()
            .flatten()
            .any(|&(row, _, digest)| row == Row::Runs && *digest == *runs)
        {
            let counts = Counts::recorded(&data, Job::Coverage, None)?;
            ensure!(!counts.runs.tests.is_empty(), NO_TESTS);
            take(&data, &counts, Moment::Later)?;
            bytes = Some(fs::read(&path)?);
        }
        Self::read(data, &bytes.unwrap_or_default()).with_context(context)
    }

    fn read(data: Data, bytes: &[u8]) -> Result<Self> {
        let rows = list::read(bytes)?;
        let root = rows
            .iter()
            .find(|it| it.0 == Row::Root)
            .context("it has no root")?
            .1;
        let mut new = Self {
            tree: WorkTree::at(&data, fs::canonicalize(data.path(root))?)?,
            data,
            mapping: Mapping::following_links(),
            tests: BTreeSet::new(),
            files: BTreeMap::new(),
            texts: BTreeMap::new(),
            keys: HashMap::new(),
            uncounted: HashMap::new(),
            rebuilt: BTreeSet::new(),
            doubts: BTreeSet::new(),
            has_failed: false,
            builds: HashMap::new(),
        };
        let mut binaries = 0_usize;
        for (row, key, value) in rows {
            let text = value.to_string_lossy().into_owned();
            match row {
                Row::Version | Row::Runs | Row::Root => {}
                Row::Test => drop(new.tests.insert(key.as_bytes().into())),
                Row::File => drop(new.files.insert(key.into(), text)),
                Row::Source => drop(new.keys.insert(key.into(), value.into())),
                Row::Text => drop(new.texts.insert(key.into(), text)),
                Row::Mapping => {
                    let path = new.copy(&text);
                    (Binary::open(&path).and_then(|binary| new.mapping.add(&binary)))
                        .with_context(|| path.display().to_string())?;
                    binaries += 1;
                }
                Row::Build => drop(new.builds.insert(key.into(), binaries.saturating_sub(1))),
                Row::Uncounted => drop(new.uncounted.insert(key.into(), text)),
                Row::Rebuilt => drop(new.rebuilt.insert(key.into())),
                Row::Doubt => drop(new.doubts.insert(text)),
                Row::Failure => new.has_failed = true,
            }
        }
        for (source, key) in &new.keys {
            if let Some(copy) = new.texts.get(key).map(|digest| new.copy(digest)) {
                new.mapping.read_source_from(source.clone(), copy);
            }
        }
        Ok(new)
    }

    fn copy(&self, digest: &str) -> PathBuf {
        directory(&self.data).join("copies").join(digest)
    }

    pub fn data(&self) -> &Data {
        &self.data
    }

    /// A source as it was compiled, if it is one.
    pub fn text(&self, key: &Path) -> Result<Option<Vec<u8>>> {
        let Some(expected) = self.texts.get(key) else {
            return Ok(None);
        };
        let path = self.copy(expected);
        let text = fs::read(&path)?;
        ensure!(
            digest(&text) == *expected,
            "{} is damaged; record the tests again",
            path.display()
        );
        Ok(Some(text))
    }

    /// Visits all that was counted. Returns a message for each bad file.
    pub fn walk(&self, index: &Index, visit: impl FnMut(Portion)) -> Vec<String> {
        let mut inputs = run_files(&self.data);
        inputs.push(directory(&self.data).join("raw"));
        let binary_of = &|build: &BuildKey| self.builds.get(&build.to_text()).copied();
        Walk { index, binary_of }.run(&inputs, visit)
    }
}

fn entries(directory: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    (fs::read_dir(directory).into_iter().flatten()).filter_map(|entry| Some(entry.ok()?.path()))
}

fn run_files(data: &Data) -> Vec<PathBuf> {
    let mut files =
        Vec::from_iter(entries(&data.counts(Job::Coverage)).filter(|it| is_run_file(it)));
    files.sort();
    files
}

fn digest_of_runs(data: &Data) -> String {
    let files = run_files(data);
    let names = files.iter().filter_map(|path| path.file_name());
    digest(&Vec::from_iter(names.flat_map(OsStr::as_bytes).copied()))
}
