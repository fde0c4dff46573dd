//! Finds the binaries of the last run, and tells of those that a report must go without.

use std::collections::{BTreeSet, HashMap};
use std::fs::{self, File};
use std::io::Read;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use instrlower_coverage::{Binary, BinaryError, Mapping};
use instrlower_format::precise::RecordName;

use super::binaries::{Binaries, image_of, is_build_of};
use super::files::Files;
use super::remarks::Remarks;
use crate::counts::Image;
use crate::data::{Data, Note, date};
use crate::job::Job;
use crate::message::some_of;

/// Takes those that ran, those that the wrappers have linked, and the objects that no link has taken.
pub fn find(data: &Data, images: &[Image], files: &Files, remarks: &mut Remarks) -> Binaries {
    let mut search = Search {
        data,
        images,
        files,
        binaries: Binaries::new(Mapping::following_links()),
        is_found: vec![false; images.len()],
        shown_dates: HashMap::new(),
        edited: BTreeSet::new(),
        outdated: BTreeSet::new(),
        has_unlinked: false,
    };
    let built = existing(data.notes(Note::Binary));
    let ran = existing(images.iter().flat_map(|image| &image.paths));
    let objects = existing(data.notes(Note::Object));
    let linked = built.union(&ran).map(|path| (path, false));
    for (path, is_object) in linked.chain(objects.iter().map(|path| (path, true))) {
        if let Err(error) = search.consider(path, is_object)
            && !error.is_uninstrumented()
        {
            remarks.warn(format!("{}: {error}; it is left out", path.display()));
        }
    }
    search.mention_gaps(&built, remarks);
    search.binaries
}

fn existing(paths: impl IntoIterator<Item = impl AsRef<Path>>) -> BTreeSet<PathBuf> {
    let paths = paths
        .into_iter()
        .filter_map(|path| fs::canonicalize(path).ok());
    paths.filter(|path| path.is_file()).collect()
}

struct Search<'a> {
    data: &'a Data,
    images: &'a [Image],
    files: &'a Files,
    binaries: Binaries,
    /// For each image, whether that very build is still there.
    is_found: Vec<bool>,
    /// For each source that has been met, its date if it is shown and exists.
    shown_dates: HashMap<PathBuf, Option<SystemTime>>,
    /// Sources that are newer than a binary of the report.
    edited: BTreeSet<PathBuf>,
    /// Binaries that did not run, and are older than a source.
    outdated: BTreeSet<PathBuf>,
    has_unlinked: bool,
}

impl Search<'_> {
    fn consider(&mut self, path: &Path, is_object: bool) -> Result<(), BinaryError> {
        let binary = Binary::open(path)?;
        let image = image_of(&binary, self.images);
        let sources = Vec::from_iter(binary.sources()?.into_iter().filter_map(|source| {
            let is_shown = |source: &PathBuf| self.files.shows(source, Some(self.data));
            let find_date = |source: &PathBuf| date(source).filter(|_| is_shown(source));
            let date = *self
                .shown_dates
                .entry(source.clone())
                .or_insert_with_key(find_date);
            Some((source, date?))
        }));
        let built = date(path);
        let newer = Vec::from_iter(sources.iter().filter(|(_, edited)| Some(*edited) > built));
        if let Some(index) = image {
            self.is_found[index] |= is_build_of(&binary, &self.images[index]);
        } else {
            // A link takes a Rust library by modules, of which one file can have several.
            let is_whole = !is_object || path.extension().is_some_and(|it| it == "rlib");
            let is_new = |source| is_whole || !self.binaries.sources.contains(source);
            if !sources.iter().any(|(source, _)| is_new(source)) {
                return Ok(());
            }
            // A source that was edited after the last run does not make it a leftover.
            let last_run = date(&self.data.counts(Job::Coverage));
            if newer.iter().any(|(_, edited)| Some(*edited) <= last_run) {
                self.outdated.extend((!is_object).then(|| path.to_owned()));
                return Ok(());
            }
            self.has_unlinked |= !is_whole;
        }
        self.edited
            .extend(newer.into_iter().map(|(source, _)| source.clone()));
        self.binaries.add(&binary, image)
    }

    fn mention_gaps(&self, built: &BTreeSet<PathBuf>, remarks: &mut Remarks) {
        let (rebuilt, deleted) = self.lost_builds();
        let list = |paths: &BTreeSet<PathBuf>| {
            let names = paths
                .iter()
                .map(|path| self.files.name(path).display().to_string());
            (!paths.is_empty()).then(|| some_of(names))
        };
        if let Some(names) = list(&rebuilt) {
            remarks.warn(format!(
                "rebuilt since it ran: {names}; the counts of what has changed are lost or misplaced. Run \
                 `instrlower cov` again, and do not strip or overwrite a binary that has run"
            ));
        }
        if let Some(names) = list(&self.edited) {
            remarks.warn(format!(
                "edited since the build, so counts may be on the wrong lines: {names}"
            ));
        }
        if let Some(names) = list(&self.uninstrumented_beside(built)) {
            remarks.warn(format!(
                "not built for coverage, and so left out: {names}; if that is the project's, clean the build \
                 and run this again"
            ));
        }
        if let Some(names) = list(&deleted) {
            remarks.note(format!(
                "deleted since it ran: {names}; code that no other binary has is missing, or shows as not run"
            ));
        }
        if let Some(names) = list(&self.outdated) {
            remarks.note(format!(
                "older than a source and not run, and so left out: {names}"
            ));
        }
        if let Some(names) = list(&self.unlinked_bitcode()) {
            remarks.note(format!(
                "compiled with -flto and in no binary, and so left out: {names}"
            ));
        }
    }

    /// The paths of builds that ran, at which there is now another file, and those at which there is none.
    fn lost_builds(&self) -> (BTreeSet<PathBuf>, BTreeSet<PathBuf>) {
        let (mut rebuilt, mut deleted) = (BTreeSet::new(), BTreeSet::new());
        for (image, _) in self
            .images
            .iter()
            .zip(&self.is_found)
            .filter(|(_, is_found)| !**is_found)
        {
            let has_only_main = image
                .counts
                .profile()
                .functions()
                .all(|it| it.name() == b"main" || RecordName::parse(it.name()).is_some());
            match image.paths.iter().find(|path| path.exists()) {
                Some(path) => rebuilt.extend([path.clone()]),
                // A probe of a hand-written configure script, which leaves no object either.
                None if has_only_main && !self.has_unlinked => {}
                None => deleted.extend(image.paths.first().cloned()),
            }
        }
        (rebuilt, deleted)
    }

    /// Programs and libraries in the directories that the build links into, which it has found up to date.
    fn uninstrumented_beside(&self, built: &BTreeSet<PathBuf>) -> BTreeSet<PathBuf> {
        let directories: BTreeSet<_> = built.iter().filter_map(|path| path.parent()).collect();
        let is_of_build =
            |it: &&Path| !it.starts_with(self.data.root()) && it.starts_with(&self.files.root);
        let entries = directories
            .into_iter()
            .filter(is_of_build)
            .flat_map(fs::read_dir)
            .flatten()
            .flatten();
        let is_executable = |it: fs::Metadata| it.is_file() && it.permissions().mode() & 0o111 != 0;
        let is_elf = |path: &PathBuf| {
            let mut magic = [0; 4];
            File::open(path)
                .and_then(|mut it| it.read_exact(&mut magic))
                .is_ok()
                && magic == *b"\x7fELF"
        };
        (entries.filter(|entry| entry.metadata().is_ok_and(is_executable)))
            .map(|entry| entry.path())
            .filter(|path| !built.contains(path) && is_elf(path))
            .filter(|path| Binary::open(path).is_err_and(|error| error.is_uninstrumented()))
            .collect()
    }

    /// Bitcode has no mapping that could be read.
    fn unlinked_bitcode(&self) -> BTreeSet<PathBuf> {
        let mut sources = existing(self.data.notes(Note::Bitcode));
        if !sources.is_empty() {
            let linked = existing(&self.binaries.sources);
            sources.retain(|it| !linked.contains(it) && self.files.shows(it, Some(self.data)));
        }
        sources
    }
}
