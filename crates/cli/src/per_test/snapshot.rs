//! The sources and binaries as they were when the tests ran. Both have changed by the time that anybody
//! asks which tests must run again.
//!
//! | Under `snapshot/` | Holds |
//! |---|---|
//! | `list` | Rows of three fields, each ended by a NUL: a [`Row`], a key and a value |
//! | `copies/DIGEST` | A source file, or a binary's coverage mapping |
//! | `raw/` | The ordinary profiles that were in the store. Tests that are run by hand later add to those |

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Context, Result, bail, ensure};
use clap::ValueEnum;
use fs_err as fs;
use instrlower_coverage::{Binary, Index, Mapping};

use super::NO_TESTS;
use super::counts::{Portion, Walk};
use super::work_tree::{WorkTree, digest};
use crate::counts::{BuildKey, Counts, is_run_file};
use crate::data::{self, Data, Note, date};
use crate::job::Job;
use crate::message::{self, some_of};
use crate::report;

const VERSION: &str = "1";

/// What a row of the list says. Files are named by their [keys](WorkTree::key).
#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Row {
    /// The first: the list's version, and a digest of the names of the store's runs.
    Version,
    /// A test's name, which its runs have too, unless they are damaged.
    Test,
    /// A file of the work tree, and its fingerprint.
    File,
    /// A source as a mapping spells it, and its key.
    Source,
    /// A source, and the digest of its copy.
    Text,
    /// A binary, and the digest of its mapping's copy.
    Mapping,
    /// A build that ran. Its mapping is that of the row before.
    Build,
    /// A source that is part of a program which a build may run, and that program.
    Tool,
    /// A binary that was replaced after it had run.
    Rebuilt,
    /// Why the counts may not be those of these sources.
    Doubt,
}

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
    /// For the sources of programs that a build may run without our seeing it, one such program.
    pub tools: HashMap<PathBuf, PathBuf>,
    pub rebuilt: BTreeSet<PathBuf>,
    pub doubts: Vec<String>,
    builds: HashMap<OsString, usize>,
}

fn directory(data: &Data) -> PathBuf {
    data.path("snapshot")
}

/// For the end of `cov`.
pub fn after_command(data: &Data, counts: &Counts, per_test: bool) -> Result<()> {
    for path in counts.images.iter().flat_map(|image| &image.paths) {
        if let Ok(path) = path.canonicalize() {
            data.note(Note::Ran, &path)?;
        }
    }
    if !counts.runs.tests.is_empty() {
        return take(data, counts, Moment::AfterCommand);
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
    pub fn open(data: Data) -> Result<Self> {
        let list = directory(&data).join("list");
        let runs = digest_of_runs(&data);
        let is_current =
            |bytes: &Vec<u8>| bytes.split(|&byte| byte == 0).nth(2) == Some(runs.as_bytes());
        let bytes = match fs::read(&list).ok().filter(is_current) {
            Some(bytes) => bytes,
            None => {
                let counts = Counts::recorded(&data, Job::Coverage, None)?;
                ensure!(!counts.runs.tests.is_empty(), NO_TESTS);
                take(&data, &counts, Moment::Later)?;
                fs::read(&list)?
            }
        };
        let mut snapshot = Self {
            tree: WorkTree::find(&data)?,
            data,
            mapping: Mapping::following_links(),
            tests: BTreeSet::new(),
            files: BTreeMap::new(),
            texts: BTreeMap::new(),
            keys: HashMap::new(),
            tools: HashMap::new(),
            rebuilt: BTreeSet::new(),
            doubts: Vec::new(),
            builds: HashMap::new(),
        };
        (snapshot.read(&bytes))
            .with_context(|| format!("cannot read {}; record the tests again", list.display()))?;
        Ok(snapshot)
    }

    fn read(&mut self, bytes: &[u8]) -> Result<()> {
        let fields = Vec::from_iter(bytes.split(|&byte| byte == 0).map(OsStr::from_bytes));
        let (rows, [checksum]) = fields.as_chunks() else {
            bail!("it is cut short");
        };
        let checked = &bytes[..bytes.len() - checksum.len()];
        ensure!(**checksum == *digest(checked), "it is damaged");
        let mut binaries = 0_usize;
        for &[row, key, value] in rows {
            let text = value.to_string_lossy().into_owned();
            match Row::from_str(&row.to_string_lossy(), false).map_err(anyhow::Error::msg)? {
                Row::Version => {
                    ensure!(key == VERSION, "its version is {key:?}, and not {VERSION}")
                }
                Row::Test => drop(self.tests.insert(key.as_bytes().into())),
                Row::File => drop(self.files.insert(key.into(), text)),
                Row::Source => drop(self.keys.insert(key.into(), value.into())),
                Row::Text => drop(self.texts.insert(key.into(), text)),
                Row::Mapping => {
                    let path = self.copy(&text);
                    (Binary::open(&path).and_then(|binary| self.mapping.add(&binary)))
                        .with_context(|| path.display().to_string())?;
                    binaries += 1;
                }
                Row::Build => drop(self.builds.insert(key.into(), binaries.saturating_sub(1))),
                Row::Tool => drop(self.tools.insert(key.into(), value.into())),
                Row::Rebuilt => drop(self.rebuilt.insert(key.into())),
                Row::Doubt => self.doubts.push(text),
            }
        }
        for (source, key) in &self.keys {
            if let Some(copy) = self.texts.get(key).map(|digest| self.copy(digest)) {
                self.mapping.read_source_from(source.clone(), copy);
            }
        }
        Ok(())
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

#[derive(Clone, Copy, PartialEq)]
enum Moment {
    AfterCommand,
    /// Files may have changed since the tests ran.
    Later,
}

fn take(data: &Data, counts: &Counts, moment: Moment) -> Result<()> {
    let draft = tempfile::tempdir_in(data.root())?;
    let mut taker = Taker {
        data,
        tree: WorkTree::find(data)?,
        copies: draft.path().join("copies"),
        list: Vec::new(),
        sources: BTreeMap::new(),
    };
    fs::create_dir(&taker.copies)?;
    taker.add(Row::Version, VERSION, digest_of_runs(data));
    for test in &counts.runs.tests {
        taker.add(Row::Test, OsStr::from_bytes(test), "");
    }
    let last_built = taker.add_binaries(counts, moment)?;
    taker.add_sources()?;
    taker.add_files(last_built, moment)?;

    fs::create_dir(draft.path().join("raw"))?;
    for file in entries(&data.raw_counts(Job::Coverage)).filter(|it| it.is_file()) {
        fs::copy(
            &file,
            (draft.path().join("raw")).join(file.file_name().unwrap_or_default()),
        )?;
    }
    let checksum = digest(&taker.list);
    fs::write(
        draft.path().join("list"),
        [&taker.list, checksum.as_bytes()].concat(),
    )?;
    fs::set_permissions(draft.path(), fs::metadata(data.root())?.permissions())?;
    data::remove_directory(&directory(data))?;
    // Of two commands that add counts at once, one may lose. The next question then takes another.
    let _ = fs::rename(draft.path(), directory(data));
    Ok(())
}

struct Taker<'a> {
    data: &'a Data,
    tree: WorkTree,
    copies: PathBuf,
    list: Vec<u8>,
    /// As the mappings spell them, each with the date of the oldest binary that has it.
    sources: BTreeMap<PathBuf, Option<SystemTime>>,
}

impl Taker<'_> {
    fn add(&mut self, row: Row, key: impl AsRef<OsStr>, value: impl AsRef<OsStr>) {
        let row = row.to_possible_value().expect("none is skipped");
        for field in [row.get_name().as_ref(), key.as_ref(), value.as_ref()] {
            self.list.extend(field.as_bytes().iter().chain(&[0]));
        }
    }

    fn add_copy(&mut self, row: Row, key: &Path, contents: &[u8]) -> Result<()> {
        let name = digest(contents);
        fs::write(self.copies.join(&name), contents)?;
        self.add(row, key, name);
        Ok(())
    }

    fn doubt<'p>(&mut self, cause: &str, files: impl IntoIterator<Item = &'p PathBuf>) {
        let names = some_of(files.into_iter().map(|file| file.display()));
        if !names.is_empty() {
            self.add(Row::Doubt, "", format!("{cause}: {names}"));
        }
    }

    /// Returns the date of the newest one.
    fn add_binaries(&mut self, counts: &Counts, moment: Moment) -> Result<Option<SystemTime>> {
        let (mut last_built, mut found) = (None, BTreeSet::new());
        let in_script = |library| (library, PathBuf::from("a build script"));
        let mut tools = Vec::from_iter(
            self.data
                .notes(Note::BuildDependency)
                .into_iter()
                .map(in_script),
        );
        for path in report::recorded_binaries(self.data, counts, &self.tree.root)? {
            let context = || path.display().to_string();
            let (binary, built) = (Binary::open(&path).with_context(context)?, date(&path));
            for mapping in binary.extract_mapping() {
                let key = self.tree.key(&path);
                self.add_copy(Row::Mapping, &key, &mapping.with_context(context)?)?;
            }
            for source in binary.sources().with_context(context)? {
                let oldest = self.sources.entry(source).or_insert(built);
                *oldest = built.min(*oldest);
            }
            last_built = last_built.max(built);
            let build = BuildKey::of_binary(&binary);
            let is_new = moment == Moment::AfterCommand && built >= self.data.last_start();
            if counts.images.iter().any(|image| image.key == build) {
                self.add(Row::Build, build.to_text(), "");
                found.insert(build);
            } else if !is_new && self.data.has_note(Note::Ran, &path) {
                // It may be a generator, which a build that is up to date does not run again.
                tools.push((path.clone(), self.tree.key(&path)));
            }
        }
        for (tool, name) in tools {
            for source in Binary::open(&tool)
                .and_then(|it| it.sources())
                .unwrap_or_default()
            {
                self.add(Row::Tool, self.tree.key(&source), &name);
            }
        }
        let lost = counts.images.iter().filter(|it| !found.contains(&it.key));
        for path in lost.flat_map(|image| &image.paths).filter(|it| it.exists()) {
            self.add(Row::Rebuilt, path, "");
        }
        let stale = Vec::from_iter(
            self.data
                .notes(Note::Stale)
                .iter()
                .map(|it| self.tree.key(it)),
        );
        self.doubt("the build linked objects that have no counters", &stale);
        Ok(last_built)
    }

    fn add_sources(&mut self) -> Result<()> {
        let (mut copied, mut edited) = (BTreeSet::new(), BTreeSet::new());
        for (source, built) in std::mem::take(&mut self.sources) {
            let key = self.tree.key(&source);
            self.add(Row::Source, &source, &key);
            if source.is_file() && copied.insert(key.clone()) {
                self.add_copy(Row::Text, &key, &fs::read(&source)?)?;
            }
            if source.is_file() && date(&source) > built {
                edited.insert(key);
            }
        }
        self.doubt("edited after the build that was recorded", &edited);
        Ok(())
    }

    fn add_files(&mut self, last_built: Option<SystemTime>, moment: Moment) -> Result<()> {
        let last_run = date(&self.data.counts(Job::Coverage));
        let (mut headers, mut late) = (Vec::new(), Vec::new());
        for (key, is_tracked) in self.tree.files()? {
            let changed = date(&self.tree.root.join(&key));
            let fingerprint = self.tree.fingerprint(&key)?;
            // No mapping names a header that has no code.
            let extension = key.extension().unwrap_or_default();
            if ["h", "hh", "hpp", "hxx"].iter().any(|it| *it == extension) && changed > last_built {
                headers.push(key.clone());
            } else if moment == Moment::Later
                && (changed > last_run || is_tracked && fingerprint.is_none())
            {
                late.push(key.clone());
            }
            if let Some(fingerprint) = fingerprint {
                self.add(Row::File, &key, fingerprint);
            }
        }
        self.doubt("edited after the last link that was recorded", &headers);
        self.doubt(
            "changed after tests had run outside `instrlower cov`",
            &late,
        );
        Ok(())
    }
}
