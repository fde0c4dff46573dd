//! Which source files are shown, and by what names.

use std::collections::HashSet;
use std::env;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use globset::{GlobBuilder, GlobMatcher};

use super::remarks::Remarks;
use crate::data::Data;
use crate::message;

pub struct Files {
    /// The working directory.
    pub root: PathBuf,
    include: Vec<GlobMatcher>,
    exclude: Vec<GlobMatcher>,
}

impl Files {
    pub fn new(include: &[String], exclude: &[String], root: Option<PathBuf>) -> Result<Self> {
        let root = root.map_or_else(env::current_dir, Ok)?;
        let compile = |globs: &[String]| -> Result<_> {
            globs.iter().map(|glob| matcher(glob, &root)).collect()
        };
        Ok(Self {
            include: compile(include)?,
            exclude: compile(exclude)?,
            root,
        })
    }

    /// Compilers record a path as it was typed, which may lead through symbolic links.
    pub fn real_path(&self, source: &Path) -> PathBuf {
        source
            .canonicalize()
            .unwrap_or_else(|_| self.root.join(source))
    }

    /// Relative for a file under the working directory, and otherwise absolute.
    pub fn name(&self, source: &Path) -> PathBuf {
        let relative = |path: &Path| {
            let rest = path.strip_prefix(&self.root).ok()?;
            rest.iter()
                .all(|part| part != "..")
                .then(|| rest.to_owned())
        };
        let real = || self.real_path(source);
        relative(source)
            .or_else(|| relative(&real()))
            .unwrap_or_else(|| self.root.join(source))
    }

    /// Whether the glob matches the file or a directory above it, by an absolute or a relative path.
    fn matches(&self, glob: &GlobMatcher, source: &Path) -> bool {
        let matches = |path: PathBuf| path.ancestors().any(|path| glob.is_match(path));
        let relative =
            |name: PathBuf| pathdiff::diff_paths(self.root.join(&name), &self.root).unwrap_or(name);
        // The later spellings cost a system call for each directory.
        matches(self.root.join(source))
            || matches(self.real_path(source))
            || matches(relative(self.name(source)))
    }

    fn is_included(&self, source: &Path, data: Option<&Data>) -> bool {
        let is_ours = || data.is_some_and(|data| source.starts_with(data.root()));
        // Cargo marks its `target` so.
        let is_cache = |directory: &Path| {
            directory != "" && self.root.join(directory).join("CACHEDIR.TAG").exists()
        };
        match self.include.as_slice() {
            [] => {
                let name = self.name(source);
                name.is_relative() && !is_ours() && !name.ancestors().skip(1).any(is_cache)
            }
            globs => globs.iter().any(|glob| self.matches(glob, source)),
        }
    }

    pub fn is_excluded(&self, source: &Path) -> bool {
        self.exclude.iter().any(|glob| self.matches(glob, source))
    }

    pub fn shows(&self, source: &Path, data: Option<&Data>) -> bool {
        self.is_included(source, data) && !self.is_excluded(source)
    }

    /// The sources that are shown. It is an error if there is none.
    pub fn choose<'a>(
        &self,
        sources: &'a HashSet<PathBuf>,
        data: Option<&Data>,
        remarks: &mut Remarks,
    ) -> Result<HashSet<&'a Path>> {
        let all = || sources.iter().map(PathBuf::as_path);
        let shown = HashSet::from_iter(all().filter(|source| self.shows(source, data)));
        if shown.is_empty() {
            let cause = if all().any(|source| self.is_included(source, data)) {
                "--exclude leaves no source file"
            } else if self.include.is_empty() {
                "no source file is under the working directory; run this from above them, or name them with --include"
            } else {
                "--include matches no source file"
            };
            let mut sources = Vec::from_iter(all());
            sources.sort();
            bail!(
                "{cause}. The binaries have {}",
                message::some_of(sources.iter().map(|it| it.display()))
            );
        }
        for glob in &self.include {
            if !all().any(|source| self.matches(glob, source)) {
                remarks.warn(format!("--include {} matches no source file", glob.glob()));
            }
        }
        Ok(shown)
    }
}

/// `./src/` means `src`, and `.` the working directory.
fn matcher(glob: &str, root: &Path) -> Result<GlobMatcher> {
    let glob = match glob.trim_start_matches("./").trim_end_matches('/') {
        "" if glob.starts_with('/') => "/".to_owned(),
        "" | "." => globset::escape(&root.to_string_lossy()),
        glob => glob.to_owned(),
    };
    Ok(GlobBuilder::new(&glob).build()?.compile_matcher())
}
