//! Collects what a store says of its images and their runs.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use instrlower_profdata::{Profile, Run};

use super::view::hexadecimal;

#[derive(Default)]
pub struct Store {
    has_builds: bool,
    images: BTreeMap<Image, Runs>,
    pub tests: BTreeSet<Vec<u8>>,
}

/// An executable or library.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Image {
    pub path: PathBuf,
    pub build_id: Option<String>,
}

#[derive(Default)]
pub struct Runs {
    pub count: usize,
    /// By start time, and then by order of arrival.
    unfinished: BTreeMap<(SystemTime, usize), UnfinishedRun>,
}

impl Runs {
    /// Earliest first.
    pub fn unfinished(&self) -> impl ExactSizeIterator<Item = &UnfinishedRun> + Clone {
        self.unfinished.values()
    }
}

/// A run in which some process has not exited normally.
pub struct UnfinishedRun {
    pub file: PathBuf,
    pub run: Run,
}

impl UnfinishedRun {
    /// In UTC.
    pub fn start_time(&self) -> String {
        humantime::format_rfc3339_seconds(self.run.start_time).to_string()
    }
}

impl Store {
    /// Takes note of a profile that was read from `file`, if that is a store's.
    pub fn note(&mut self, file: &Path, profile: &Profile) {
        self.has_builds |= profile.is_build();
        let Some(run) = profile.run() else { return };
        let image = Image {
            path: run.image.clone(),
            build_id: profile.binary_ids().first().map(|id| hexadecimal(id)),
        };
        self.tests.extend(run.tests.iter().cloned());
        let runs = self.images.entry(image).or_default();
        runs.count += 1;
        if !run.ended_normally() {
            let (file, run) = (file.into(), run.clone());
            runs.unfinished
                .insert((run.start_time, runs.count), UnfinishedRun { file, run });
        }
    }

    /// Whether any file was a store's.
    pub fn is_present(&self) -> bool {
        self.has_builds || !self.images.is_empty()
    }

    pub fn runs(&self) -> usize {
        self.images.values().map(|runs| runs.count).sum()
    }

    /// By path.
    pub fn images(&self) -> impl Iterator<Item = (&Image, &Runs)> + Clone {
        self.images.iter()
    }
}
