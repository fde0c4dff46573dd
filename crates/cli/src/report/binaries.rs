//! Which binaries a report is about.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use instrlower_coverage::{Binary, BinaryError, Mapping};

use crate::counts::{BuildKey, Image};

#[derive(Default)]
pub struct Binaries {
    pub mapping: Mapping,
    pub paths: Vec<PathBuf>,
    /// For each binary, the index of the image with its runs, if it ran.
    pub images: Vec<Option<usize>>,
    pub sources: HashSet<PathBuf>,
}

pub fn is_build_of(binary: &Binary, image: &Image) -> bool {
    BuildKey::of_binary(binary) == image.key
}

/// The runs of this very build, or else those of an earlier one at its path.
pub fn image_of(binary: &Binary, images: &[Image]) -> Option<usize> {
    let exact = images.iter().position(|image| is_build_of(binary, image));
    exact.or_else(|| {
        images
            .iter()
            .position(|image| image.paths.contains(binary.path()))
    })
}

impl Binaries {
    pub fn new(mapping: Mapping) -> Self {
        Self {
            mapping,
            ..Self::default()
        }
    }

    pub fn add(&mut self, binary: &Binary, image: Option<usize>) -> Result<(), BinaryError> {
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

    /// The number of the binary that has the runs of a build.
    pub fn of_build(&self, images: &[Image], build: &BuildKey) -> Option<usize> {
        let has_build = |image: &Option<usize>| image.is_some_and(|it| images[it].key == *build);
        self.images.iter().position(has_build)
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
}
