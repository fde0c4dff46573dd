//! Takes a snapshot, and finds the reasons to doubt that the counts are those of its sources.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Context, Result};
use fs_err as fs;
use instrlower_coverage::Binary;

use super::list::{self, Row};
use super::{digest_of_runs, directory, entries, run_files};
use crate::clang::Inputs;
use crate::counts::{BuildKey, Counts};
use crate::data::{self, Data, Note, date};
use crate::job::Job;
use crate::message::some_of;
use crate::per_test::work_tree::{Tracking, WorkTree, digest};
use crate::report;

#[derive(Clone, Copy, PartialEq)]
pub enum Moment {
    AfterCommand {
        has_failed: bool,
    },
    /// Files may have changed since the tests ran.
    Later,
}

pub fn take(data: &Data, counts: &Counts, moment: Moment) -> Result<()> {
    let draft = tempfile::tempdir_in(data.root())?;
    let ran = counts.images.iter().flat_map(|image| &image.paths);
    let sources = ran.flat_map(|it| Binary::open(it)?.sources()).flatten();
    let mut taker = Taker {
        data,
        tree: WorkTree::find(data, sources)?,
        copies: draft.path().join("copies"),
        list: list::Writer::new(),
        sources: BTreeMap::new(),
    };
    fs::create_dir(&taker.copies)?;
    let (runs, list) = (run_files(data), &mut taker.list);
    list.add(
        Row::Runs,
        runs.first()
            .and_then(|it| it.file_name())
            .unwrap_or_default(),
        digest_of_runs(data),
    );
    let root = pathdiff::diff_paths(&taker.tree.root, fs::canonicalize(data.root())?);
    list.add(Row::Root, root.unwrap_or_default(), "");
    for test in &counts.runs.tests {
        list.add(Row::Test, OsStr::from_bytes(test), "");
    }
    if moment == (Moment::AfterCommand { has_failed: true }) {
        list.add(Row::Failure, "", "");
    }
    let ran = taker.add_binaries(counts, moment)?;
    let mut edited = taker.add_sources()?;
    let inputs = taker.add_inputs(&ran, &mut edited);
    taker.doubt("edited, and not built again before the tests ran", &edited);
    let files = taker.add_files(inputs, moment)?;
    taker.add_earlier(&files);

    let raw = draft.path().join("raw");
    fs::create_dir(&raw)?;
    for file in entries(&data.raw_counts(Job::Coverage)).filter(|it| it.is_file()) {
        fs::copy(&file, raw.join(file.file_name().unwrap_or_default()))?;
    }
    fs::write(draft.path().join("list"), taker.list.finish())?;
    fs::set_permissions(draft.path(), fs::metadata(data.root())?.permissions())?;
    data::remove_directory(&directory(data))?;
    // Of two commands that add counts at once, one may lose. The next question then takes another.
    let _ = fs::rename(draft.path(), directory(data));
    Ok(())
}

type Keys = BTreeSet<PathBuf>;

struct Taker<'a> {
    data: &'a Data,
    tree: WorkTree,
    copies: PathBuf,
    list: list::Writer,
    /// As the mappings spell them, each with the date of the oldest binary that has it.
    sources: BTreeMap<PathBuf, Option<SystemTime>>,
}

impl Taker<'_> {
    fn add_copy(&mut self, row: Row, key: &Path, contents: &[u8]) -> Result<()> {
        let name = digest(contents);
        fs::write(self.copies.join(&name), contents)?;
        self.list.add(row, key, name);
        Ok(())
    }

    fn doubt(&mut self, cause: &str, files: &Keys) {
        if !files.is_empty() {
            let names = some_of(files.iter().map(|file| file.display()));
            self.list.add(Row::Doubt, "", format!("{cause}: {names}"));
        }
    }

    /// Returns those that ran.
    fn add_binaries(&mut self, counts: &Counts, moment: Moment) -> Result<Keys> {
        let (mut ran, mut found) = (Keys::new(), BTreeSet::new());
        let builds = BTreeSet::from_iter(counts.images.iter().map(|image| &image.key));
        for library in self.data.notes(Note::BuildDependency) {
            self.add_tool(&library, "a build script");
        }
        for path in report::recorded_binaries(self.data, counts, &self.tree.root)? {
            let (context, key) = (|| path.display().to_string(), self.tree.key(&path));
            let (binary, built) = (Binary::open(&path).with_context(context)?, date(&path));
            for mapping in binary.extract_mapping() {
                self.add_copy(Row::Mapping, &key, &mapping.with_context(context)?)?;
            }
            for source in binary.sources().with_context(context)? {
                let oldest = self.sources.entry(source).or_insert(built);
                *oldest = built.min(*oldest);
            }
            let build = BuildKey::of_binary(&binary);
            let is_new = moment != Moment::Later && built >= self.data.last_start();
            if builds.contains(&build) {
                self.list.add(Row::Build, build.to_text(), "");
                found.insert(build);
                ran.insert(key);
            } else if !is_new && self.data.has_note(Note::Ran, &path) {
                // It may be a generator, which a build that is up to date does not run again.
                self.add_tool(&path, &key.to_string_lossy());
            }
        }
        let lost = counts.images.iter().filter(|it| !found.contains(&it.key));
        for path in lost.flat_map(|image| &image.paths).filter(|it| it.exists()) {
            self.list.add(Row::Rebuilt, path, "");
        }
        let stale = Keys::from_iter(
            self.data
                .notes(Note::Stale)
                .iter()
                .map(|it| self.tree.key(it)),
        );
        self.doubt("the build linked objects that have no counters", &stale);
        Ok(ran)
    }

    fn add_tool(&mut self, binary: &Path, name: &str) {
        let how = format!("is part of {name}, which may have run before the recording");
        for source in Binary::open(binary)
            .and_then(|it| it.sources())
            .unwrap_or_default()
        {
            self.list.add(Row::Uncounted, self.tree.key(&source), &how);
        }
    }

    /// Returns those that are newer than a binary.
    fn add_sources(&mut self) -> Result<Keys> {
        let (mut copied, mut edited) = (Keys::new(), Keys::new());
        for (source, built) in std::mem::take(&mut self.sources) {
            let key = self.tree.key(&source);
            self.list.add(Row::Source, &source, &key);
            if source.is_file() && copied.insert(key.clone()) {
                self.add_copy(Row::Text, &key, &fs::read(&source)?)?;
            }
            if source.is_file() && date(&source) > built {
                edited.insert(key);
            }
        }
        Ok(edited)
    }

    /// No mapping names a file that has only data or types, but the compiler has listed them. Returns all,
    /// and adds to `edited` those that changed after a step began whose output is in a binary that `ran`.
    fn add_inputs(&mut self, ran: &Keys, edited: &mut Keys) -> Keys {
        let mut known = HashMap::<PathBuf, (PathBuf, Option<SystemTime>)>::new();
        let (mut linked, mut outdated, mut uncounted) = (ran.clone(), Vec::new(), Keys::new());
        for step in Inputs::all(self.data) {
            let output = self.tree.key(&step.output);
            let system = Vec::from_iter(
                step.system_directories
                    .iter()
                    .map(|it| self.tree.root.join(self.tree.key(it))),
            );
            for file in step.files {
                let (key, changed) = &*known
                    .entry(file)
                    .or_insert_with_key(|it| (self.tree.key(it), date(it)));
                // A shared library can be replaced without a new link.
                let is_shared = key.extension().is_some_and(|it| it == "so")
                    || key.to_string_lossy().contains(".so.");
                if *changed > Some(step.start) && !is_shared {
                    outdated.push((output.clone(), key.clone()));
                }
                if ran.contains(&output) {
                    linked.insert(key.clone());
                }
                if system
                    .iter()
                    .any(|it| self.tree.root.join(key).starts_with(it))
                {
                    uncounted.insert(key.clone());
                }
            }
        }
        let read = |key: &PathBuf| fs::read(self.tree.root.join(key)).unwrap_or_default();
        let is_archive = |key: &&PathBuf| key.extension().is_some_and(|it| it == "a");
        let archives = Vec::from_iter(
            linked
                .iter()
                .filter(|_| !outdated.is_empty())
                .filter(is_archive)
                .map(read),
        );
        let mut verdicts = HashMap::new();
        for (output, input) in outdated {
            let is_linked = |output: &PathBuf| {
                let is_member = |object: Vec<u8>| {
                    archives
                        .iter()
                        .any(|it| memchr::memmem::find(it, &object).is_some())
                };
                linked.contains(output) || is_member(read(output))
            };
            edited.extend(
                verdicts
                    .entry(output)
                    .or_insert_with_key(is_linked)
                    .then_some(input),
            );
        }
        for key in uncounted {
            self.list.add(
                Row::Uncounted,
                key,
                "is also used as a system header, whose code is not counted",
            );
        }
        let is_input = |key: &PathBuf| !self.tree.is_output(&self.tree.root.join(key));
        known
            .into_values()
            .map(|(key, _)| key)
            .filter(is_input)
            .collect()
    }

    /// Returns the fingerprints of those that are the user's.
    fn add_files(&mut self, inputs: Keys, moment: Moment) -> Result<HashMap<PathBuf, String>> {
        let last_run = date(&self.data.counts(Job::Coverage));
        let mut files = self.tree.files()?;
        files.extend(inputs.into_iter().map(|key| (key, Tracking::Tracked)));
        let (mut late, mut own) = (Keys::new(), HashMap::new());
        for (key, tracking) in files {
            let fingerprint = self.tree.fingerprint(&key)?;
            let is_missing = tracking == Tracking::Tracked && fingerprint.is_none();
            if moment == Moment::Later
                && (is_missing || date(&self.tree.root.join(&key)) > last_run)
            {
                late.insert(key.clone());
            }
            if let Some(fingerprint) = fingerprint {
                self.list.add(Row::File, &key, &fingerprint);
                // Tests may write to the others.
                own.extend((tracking == Tracking::Tracked).then_some((key, fingerprint)));
            }
        }
        self.doubt(
            "changed after tests had run outside `instrlower cov`",
            &late,
        );
        Ok(own)
    }

    /// Keeps what the last snapshot knew, if the store still has its counts.
    fn add_earlier(&mut self, files: &HashMap<PathBuf, String>) {
        let bytes = fs::read(directory(self.data).join("list")).unwrap_or_default();
        let rows = list::read(&bytes).unwrap_or_default();
        let store = self.data.counts(Job::Coverage);
        if !rows
            .iter()
            .any(|&(row, run, _)| row == Row::Runs && store.join(run).is_file())
        {
            return;
        }
        let mut changed = Keys::new();
        for (row, key, value) in rows {
            match row {
                Row::Doubt | Row::Failure => self.list.add(row, key, value),
                Row::File if files.get(Path::new(key)).is_some_and(|now| **now != *value) => {
                    changed.insert(key.into());
                }
                _ => {}
            }
        }
        self.doubt("changed after some of the tests had run", &changed);
    }
}
