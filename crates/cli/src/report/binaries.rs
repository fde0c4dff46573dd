//! Which binaries a report is about.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Context, Result};
use instrlower_coverage::{Binary, BinaryError, Mapping};

use super::files::Files;
use super::remarks::Remarks;
use crate::counts::Image;
use crate::data::{Data, Note};
use crate::job::Job;
use crate::message::some_of;

#[derive(Default)]
pub struct Binaries {
    pub mapping: Mapping,
    pub paths: Vec<PathBuf>,
    /// For each binary, the index of the image with its runs, if it ran.
    pub images: Vec<Option<usize>>,
    pub sources: HashSet<PathBuf>,
}

pub fn date(path: &Path) -> Option<SystemTime> {
    path.metadata().and_then(|it| it.modified()).ok()
}

fn is_build_of(binary: &Binary, image: &Image) -> bool {
    match binary.build_id() {
        Some(id) => id == image.build_id,
        None => image.build_id.is_empty() && image.paths.contains(binary.path()),
    }
}

/// The runs of this very build, or else those of an earlier one at its path.
fn image_of(binary: &Binary, images: &[Image]) -> Option<usize> {
    let exact = images.iter().position(|image| is_build_of(binary, image));
    exact.or_else(|| {
        images
            .iter()
            .position(|image| image.paths.contains(binary.path()))
    })
}

impl Binaries {
    fn add(&mut self, binary: &Binary, image: Option<usize>) -> Result<(), BinaryError> {
        let known = self.mapping.sources().len();
        self.mapping.add(binary)?;
        self.paths.push(binary.path().into());
        // A copy of a binary has not run a second time.
        self.images
            .push(image.filter(|_| !self.images.contains(&image)));
        self.sources
            .extend(self.mapping.sources().skip(known).map(Path::to_owned));
        Ok(())
    }

    /// Those that the user names. Each must be readable.
    pub fn named(paths: &[PathBuf], images: &[Image]) -> Result<Self> {
        let mut binaries = Self::default();
        for path in paths {
            let mut add = || {
                let binary = Binary::open(path)?;
                binaries.add(&binary, image_of(&binary, images))
            };
            add().with_context(|| path.display().to_string())?;
        }
        Ok(binaries)
    }

    /// Those that ran, those that the wrappers have linked, and the objects that no link has taken.
    pub fn find(
        data: &Data,
        images: &[Image],
        files: &Files,
        remarks: &mut Remarks,
    ) -> Result<Self> {
        let existing = |paths: Vec<PathBuf>| -> BTreeSet<_> {
            (paths
                .iter()
                .filter(|path| path.is_file())
                .filter_map(|path| path.canonicalize().ok()))
            .collect()
        };
        let mut linked = data.notes(Note::Binary);
        linked.extend(images.iter().flat_map(|image| image.paths.clone()));
        let linked = existing(linked).into_iter().map(|path| (path, false));
        let objects = existing(data.notes(Note::Object))
            .into_iter()
            .map(|path| (path, true));

        let last_run = date(&data.counts(Job::Coverage));
        let mut binaries = Self::default();
        let mut is_found = vec![false; images.len()];
        for (path, is_object) in linked.chain(objects) {
            let mut add = || -> Result<(), BinaryError> {
                let binary = Binary::open(&path)?;
                let image = image_of(&binary, images);
                if let Some(index) = image {
                    is_found[index] |= is_build_of(&binary, &images[index]);
                    return binaries.add(&binary, image);
                }
                let sources = binary.sources()?;
                let is_shown = |source: &&PathBuf| files.shows(source, Some(data));
                let is_new = |source: &&PathBuf| !is_object || !binaries.sources.contains(*source);
                // A source that was edited after the last run does not make it a leftover.
                let outdates = |source: &&PathBuf| {
                    date(source)
                        .is_none_or(|edited| Some(edited) > date(&path) && Some(edited) <= last_run)
                };
                if sources.iter().filter(is_new).any(|it| is_shown(&it))
                    && !sources.iter().filter(outdates).any(|it| is_shown(&it))
                {
                    binaries.add(&binary, None)?;
                }
                Ok(())
            };
            match add() {
                Err(error) if !error.is_uninstrumented() => {
                    remarks.warn(format!("{}: {error}; it is left out", path.display()));
                }
                _ => {}
            }
        }
        let lost = images
            .iter()
            .zip(is_found)
            .filter(|(_, is_found)| !is_found);
        mention_lost(lost.map(|(image, _)| image), files, remarks);
        Ok(binaries)
    }
}

/// Tells of builds that ran, and are no longer there.
fn mention_lost<'a>(images: impl Iterator<Item = &'a Image>, files: &Files, remarks: &mut Remarks) {
    let (mut rebuilt, mut deleted) = (BTreeSet::new(), BTreeSet::new());
    let name = |path: &PathBuf| files.name(path).display().to_string();
    for image in images {
        match image.paths.iter().find(|path| path.exists()) {
            Some(path) => rebuilt.extend([name(path)]),
            // A hand-written configure script's probes have only `main`.
            None if image
                .counts
                .profile()
                .functions()
                .all(|it| it.name() == b"main") => {}
            None => deleted.extend(image.paths.first().map(name)),
        }
    }
    if !rebuilt.is_empty() {
        remarks.warn(format!(
            "rebuilt since it ran: {}; the counts of what has changed are lost or misplaced, so run \
             `instrlower cov` again, without --append",
            some_of(rebuilt)
        ));
    }
    if !deleted.is_empty() {
        remarks.note(format!(
            "deleted since it ran: {}; its counts appear only in code that other binaries have too",
            some_of(deleted)
        ));
    }
}
