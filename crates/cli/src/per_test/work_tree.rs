//! The project's files: those that git does not ignore, or without git all but what builds have made.

use std::collections::{BTreeMap, HashSet};
use std::env;
use std::ffi::OsString;
use std::io::{self, ErrorKind};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use fs_err as fs;
use xxhash_rust::xxh3::{Xxh3, xxh3_128};

use crate::data::{DEFAULT_NAME, Data, Note};
use crate::git;

/// A directory that has one of these is a build's or a cache's.
const BUILD_MARKS: [&str; 3] = ["CMakeCache.txt", "CACHEDIR.TAG", "meson-info"];

/// Each try starts git.
const MOST_TRIES: usize = 20;

#[derive(Clone, Copy, PartialEq)]
pub enum Tracking {
    /// It is the user's, since git tracks it or a compiler has read it. It may be missing.
    Tracked,
    Untracked,
}

pub struct WorkTree {
    pub root: PathBuf,
    has_git: bool,
    /// Where the commands run, which may be a build directory itself.
    project: PathBuf,
    /// What our own commands have made: the data directory, binaries and reports.
    outputs: HashSet<PathBuf>,
}

impl WorkTree {
    /// That of the project, or if the command ran in a build directory apart from it, that of its `sources`.
    pub fn find(data: &Data, sources: impl Iterator<Item = PathBuf>) -> Result<Self> {
        // What git ignores only happens to lie in a work tree.
        let top_of = |directory: &Path| {
            let is_ignored = || git::run(directory, "check-ignore --quiet .", &[]).is_ok();
            git::top(directory)
                .ok()
                .filter(|top| top == directory || !is_ignored())
        };
        let (project, mut tried) = (project(data)?, HashSet::new());
        let directories = sources.filter_map(|source| Some(source.parent()?.to_owned()));
        let mut directories = directories
            .filter(|it| tried.insert(it.clone()))
            .take(MOST_TRIES);
        let root = top_of(&project).or_else(|| directories.find_map(|it| top_of(&it)));
        Self::at(data, root.unwrap_or(project))
    }

    pub fn at(data: &Data, root: PathBuf) -> Result<Self> {
        let noted = [Note::Binary, Note::Object, Note::Report].map(|kind| data.notes(kind));
        let outputs = noted.into_iter().flatten().chain([data.root().into()]);
        Ok(Self {
            has_git: git::top(&root).is_ok_and(|top| top == root),
            root,
            project: project(data)?,
            outputs: outputs
                .map(|path| path.canonicalize().unwrap_or(path))
                .collect(),
        })
    }

    pub fn has_git(&self) -> bool {
        self.has_git
    }

    /// The path from the root, or an absolute one for a file that is not under it.
    pub fn key(&self, path: &Path) -> PathBuf {
        let real = path.canonicalize().unwrap_or_else(|_| path.into());
        real.strip_prefix(&self.root).unwrap_or(&real).into()
    }

    /// By key.
    pub fn files(&self) -> Result<BTreeMap<PathBuf, Tracking>> {
        let mut files = BTreeMap::new();
        match self.has_git {
            true => self.list_by_git(Path::new(""), &mut files)?,
            false => self.list_by_walk(Path::new(""), &mut files)?,
        }
        Ok(files)
    }

    fn list_by_git(&self, directory: &Path, files: &mut BTreeMap<PathBuf, Tracking>) -> Result<()> {
        for (options, tracking) in [
            ("--cached", Tracking::Tracked),
            ("--others --exclude-standard", Tracking::Untracked),
        ] {
            let options = format!("ls-files -z {options}");
            for name in git::names(&git::run(&self.root.join(directory), &options, &[])?) {
                let key = directory.join(name);
                let path = self.root.join(&key);
                if tracking == Tracking::Untracked && self.is_output(&path) {
                    continue;
                }
                // A submodule, or another repository.
                match path.join(".git").exists() && !path.is_symlink() {
                    true => self.list_by_git(&key, files)?,
                    false => drop(files.insert(key, tracking)),
                }
            }
        }
        Ok(())
    }

    fn list_by_walk(
        &self,
        directory: &Path,
        files: &mut BTreeMap<PathBuf, Tracking>,
    ) -> Result<()> {
        for entry in fs::read_dir(self.root.join(directory))? {
            let entry = entry?;
            let key = directory.join(entry.file_name());
            match entry.file_type()?.is_dir() {
                _ if self.is_output(&entry.path()) || key.ends_with(".git") => {}
                true => self.list_by_walk(&key, files)?,
                false => drop(files.insert(key, Tracking::Untracked)),
            }
        }
        Ok(())
    }

    pub fn is_output(&self, path: &Path) -> bool {
        let is_build = |directory: &Path| {
            let has = |name| directory.join(name).exists();
            // In a build among the sources, new sources must be seen.
            BUILD_MARKS.into_iter().any(has) && !has("CMakeLists.txt")
        };
        let is_own = |path: &&Path| !self.root.starts_with(path);
        (path.ancestors().take_while(is_own)).any(|path| {
            self.outputs.contains(path) && !self.project.starts_with(path) || is_build(path)
        })
    }

    /// Stands for a file's contents and kind. `None` if there is no such file.
    pub fn fingerprint(&self, key: &Path) -> Result<Option<String>> {
        let path = self.root.join(key);
        let metadata = match fs::symlink_metadata(&path) {
            Err(error)
                if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) =>
            {
                return Ok(None);
            }
            metadata => metadata?,
        };
        Ok(Some(if metadata.is_symlink() {
            let target = fs::read_link(&path)?;
            format!("link {}", digest(target.as_os_str().as_encoded_bytes()))
        } else if metadata.is_file() {
            let mut hasher = Xxh3::new();
            io::copy(&mut fs::File::open(&path)?, &mut hasher)?;
            let is_executable = metadata.permissions().mode() & 0o100 != 0;
            let kind = if is_executable { "program" } else { "file" };
            format!("{kind} {:032x}", hasher.digest128())
        } else {
            "other".into()
        }))
    }

    pub fn revision(&self, name: &str) -> Result<Revision<'_>> {
        ensure!(
            self.has_git,
            "{name} can only be compared with a git work tree, and {} is in none",
            self.root.display()
        );
        let commit = git::commit(&self.root, name)?;
        let options =
            format!("diff {commit} --no-renames --ignore-submodules=none --name-only -z --");
        let changed =
            Vec::from_iter(git::names(&git::run(&self.root, &options, &[])?).map(PathBuf::from));
        Ok(Revision {
            tree: self,
            name: name.into(),
            commit,
            changed,
        })
    }
}

/// Where the commands ran.
fn project(data: &Data) -> Result<PathBuf> {
    let data_root = fs::canonicalize(data.root())?;
    Ok(match data_root.parent() {
        Some(above) if data_root.ends_with(DEFAULT_NAME) => above.to_owned(),
        _ => env::current_dir()?,
    })
}

pub struct Revision<'a> {
    tree: &'a WorkTree,
    /// As the user gave it.
    pub name: String,
    commit: String,
    /// The keys of the tracked files that differ between it and the working tree.
    pub changed: Vec<PathBuf>,
}

impl Revision<'_> {
    /// A file's contents, as they would be checked out.
    pub fn text(&self, key: &Path) -> Result<Vec<u8>> {
        let mut name = OsString::from(format!("{}:", self.commit));
        name.push(key);
        git::run(&self.tree.root, "cat-file --filters", &[&name])
            .with_context(|| format!("cannot read {}", name.display()))
    }
}

pub fn digest(bytes: &[u8]) -> String {
    format!("{:032x}", xxh3_128(bytes))
}
