//! The data directory, `.instrlower`.
//!
//! | Entry | Holds |
//! |---|---|
//! | `.gitignore` | `*`, and the mark of a data directory |
//! | `bin/` | The compiler wrappers, which build systems remember |
//! | `cargo/` | [What Cargo builds](crate::rust) for each job |
//! | `store/`, `training/` | The counts for coverage and for PGO: a store, and `raw/` for programs that do not find or support it |
//! | `runners/` | [What test runners need, and the tests that they know](crate::runners) |
//! | `include/` | The headers with which a program names its own tests |
//! | `inputs/` | [What each object and binary was made from](crate::clang::Inputs) |
//! | `snapshot/` | [The sources and binaries](crate::per_test) as they were when the tests ran |
//! | `pgo.profdata` | The last training's profile |
//! | `optimising/` | The profile that `pgo use` compiles with |
//! | `precise` | Nothing. It is there if builds for coverage are to be `--precise` |
//! | `releases/JOB` | The LLVM release that the job's profile is written for |
//! | `notes/KIND/` | A symbolic link for each file that a wrapper has [noted](Note) |

use std::ffi::OsStr;
use std::fs::{Permissions, TryLockError};
use std::io::{self, ErrorKind, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::path::{self, Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Context, Result, bail, ensure};
use fs_err as fs;
use md5::{Digest, Md5};

use crate::args::DirectoryArg;
use crate::job::Job;
use crate::{message, shell};

pub const DEFAULT_NAME: &str = ".instrlower";
const MARK: &str = "# Made by instrlower, which may delete anything in this directory.\n*\n";

/// What a compiler wrapper can say of a file.
#[derive(Clone, Copy, Debug)]
pub enum Note {
    /// An executable or library that was linked for coverage. It stays noted, since the next build
    /// may find it up to date.
    Binary,
    /// An object or archive that was built for coverage. It stays noted too.
    Object,
    /// A source that was compiled for coverage, but only to bitcode. It stays noted too.
    Bitcode,
    /// The library of a crate that has counters, and that a build script uses. It stays noted too.
    BuildDependency,
    /// A build directory of CMake's whose tests have been given names. It stays noted too.
    CMakeBuild,
    /// An executable or library that has counted under `cov`. It stays noted too.
    Ran,
    /// A file or directory that a report was written to. It stays noted too.
    Report,
    /// An input of a link that is left from a build of another kind.
    Stale,
    /// A binary for a target that has no runtime.
    Atomic,
    /// A source that was compiled with the profile.
    Optimised,
    /// An input of a link that is as new as the profile.
    Linked,
    /// A source in which the profile had a function.
    Matched,
}

#[derive(Clone, Debug)]
pub struct Data {
    root: PathBuf,
}

impl Data {
    /// For a wrapper, which is told the absolute path.
    pub fn at(root: impl Into<PathBuf>) -> Self {
        Self { root: root.into() }
    }

    /// Makes the directory, unless it is there.
    pub fn create(argument: &DirectoryArg) -> Result<Self> {
        let root = argument.dir.as_deref().unwrap_or(Path::new(DEFAULT_NAME));
        fs::create_dir_all(root)?;
        let data = Self::at(fs::canonicalize(root)?);
        // Another command may be making it too, so the listing comes before the look at the mark.
        let is_ours = root.ends_with(DEFAULT_NAME) || fs::read_dir(root)?.next().is_none();
        if !data.is_marked() {
            ensure!(
                is_ours,
                "{} has files that instrlower did not make; give --dir a new or empty directory",
                root.display()
            );
            fs::write(data.path(".gitignore"), MARK)?;
        }
        Ok(data)
    }

    /// The one that is named, or else the nearest in or above the working directory.
    pub fn find(argument: &DirectoryArg) -> Result<Self> {
        let here = std::env::current_dir()?;
        let candidates = match &argument.dir {
            Some(named) => vec![here.join(named)],
            None => Vec::from_iter(here.ancestors().map(|above| above.join(DEFAULT_NAME))),
        };
        let first = candidates[0].clone();
        // Archives of CI artifacts often drop hidden files, and with them the mark.
        let exists = |data: &Self| data.is_marked() || data.counts(Job::Coverage).is_dir();
        let mut found = candidates.into_iter().map(Self::at).filter(exists);
        let nearest = found
            .next()
            .with_context(|| format!("there is no data in {}", first.display()))?;
        let last_run = |data: &Self| date(&data.counts(Job::Coverage));
        if let Some(other) = found.find(|other| last_run(other) > last_run(&nearest)) {
            message::note(format_args!(
                "{} has a later run; to report on that, name it with --dir",
                other.root.display()
            ));
        }
        Ok(nearest)
    }

    fn is_marked(&self) -> bool {
        fs::read(self.path(".gitignore")).is_ok_and(|text| text == MARK.as_bytes())
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.root.join(name)
    }

    pub fn counts(&self, job: Job) -> PathBuf {
        self.path(if job == Job::Coverage {
            "store"
        } else {
            "training"
        })
    }

    pub fn raw_counts(&self, job: Job) -> PathBuf {
        self.counts(job).join("raw")
    }

    pub fn wrapper(&self, name: impl AsRef<Path>) -> PathBuf {
        self.path("bin").join(name)
    }

    /// Whether LLVM would take a part of the directory's path for a pattern, such as `%p`.
    pub fn looks_like_pattern(&self) -> bool {
        self.root.as_os_str().as_bytes().contains(&b'%')
    }

    pub fn profile(&self) -> PathBuf {
        self.path("optimising/pgo.profdata")
    }

    pub fn is_precise(&self, job: Job) -> bool {
        job == Job::Coverage && self.path("precise").exists()
    }

    pub fn set_precise(&self, is_precise: bool) -> Result<()> {
        Ok(match is_precise {
            true => fs::write(self.path("precise"), ""),
            false => unless(ErrorKind::NotFound, fs::remove_file(self.path("precise"))),
        }?)
    }

    /// The oldest LLVM release among the job's compilers, which must be able to read its profile.
    pub fn release(&self, job: Job) -> Option<u32> {
        fs::read_to_string(self.release_file(job))
            .ok()?
            .parse()
            .ok()
    }

    pub fn set_release(&self, job: Job, release: u32) -> Result<()> {
        self.update(
            &self.release_file(job),
            release.to_string().as_bytes(),
            0o644,
        )
    }

    fn release_file(&self, job: Job) -> PathBuf {
        self.path("releases").join(job.name())
    }

    /// Keeps other commands from deleting counts or changing wrappers while the result is alive.
    /// Several commands that only add counts can hold it at once.
    pub fn lock(&self, is_shared: bool) -> Result<std::fs::File> {
        let file = fs::File::create(self.path("lock"))?.into_file();
        let outcome = match is_shared {
            true => file.try_lock_shared(),
            false => file.try_lock(),
        };
        // A file system without locks is no reason to stop.
        if let Err(TryLockError::WouldBlock) = outcome {
            bail!(
                "another instrlower is using {}; wait for it, or give this one its own --dir",
                self.root.display()
            );
        }
        Ok(file)
    }

    /// When the last command took the lock.
    pub fn last_start(&self) -> Option<SystemTime> {
        date(&self.path("lock"))
    }

    pub fn delete_counts(&self, job: Job) -> Result<()> {
        remove_directory(&self.counts(job))
    }

    /// Tests may run as other users.
    pub fn make_room_for_counts(&self, job: Job) -> Result<()> {
        for directory in [self.counts(job), self.raw_counts(job)] {
            if !directory.is_dir() {
                fs::create_dir_all(&directory)?;
                let _ = fs::set_permissions(&directory, Permissions::from_mode(0o1777));
            }
        }
        Ok(())
    }

    /// Leaves a file that has these contents alone, since build systems go by its date.
    pub fn update(&self, path: &Path, contents: &[u8], mode: u32) -> Result<()> {
        if fs::read(path).is_ok_and(|old| old == contents) {
            return Ok(());
        }
        let mut file = tempfile::NamedTempFile::new_in(&self.root)?;
        file.write_all(contents)?;
        fs::set_permissions(file.path(), Permissions::from_mode(mode))?;
        fs::create_dir_all(path.parent().unwrap_or(&self.root))?;
        file.persist(path)?;
        Ok(())
    }

    /// Writes `bin/NAME`, a script that runs this program with `arguments` and then its own. It works in
    /// any environment, and it changes whenever one of the files in `inputs` does.
    pub fn write_wrapper(
        &self,
        name: &str,
        arguments: impl IntoIterator<Item = impl AsRef<OsStr>>,
        inputs: &[PathBuf],
    ) -> Result<PathBuf> {
        let mut script = b"#!/bin/sh\n".to_vec();
        for input in inputs {
            writeln!(script, "# {}", digest(&fs::read(input)?))?;
        }
        let program = shell::join([std::env::current_exe()?]);
        let command = [program, shell::join(arguments)].join(OsStr::new(" "));
        script.extend([b"exec ", command.as_bytes(), b" \"$@\"\n"].concat());
        let path = self.wrapper(name);
        self.update(&path, &script, 0o755)?;
        Ok(path)
    }

    fn notes_of(&self, kind: Note) -> PathBuf {
        self.path("notes").join(format!("{kind:?}").to_lowercase())
    }

    /// Many wrappers may do this at once.
    pub fn note(&self, kind: Note, file: &Path) -> Result<()> {
        let file = path::absolute(file)?;
        link(&file, &self.note_of(kind, &file))
    }

    fn note_of(&self, kind: Note, file: &Path) -> PathBuf {
        (self.notes_of(kind)).join(digest(file.as_os_str().as_bytes()))
    }

    pub fn has_note(&self, kind: Note, file: &Path) -> bool {
        self.note_of(kind, file).is_symlink()
    }

    pub fn forget_one(&self, kind: Note, file: &Path) -> Result<()> {
        Ok(fs::remove_file(self.note_of(kind, file))?)
    }

    /// The files so noted, in order. They may be gone.
    pub fn notes(&self, kind: Note) -> Vec<PathBuf> {
        let links = fs::read_dir(self.notes_of(kind)).into_iter().flatten();
        let mut files =
            Vec::from_iter(links.filter_map(|link| fs::read_link(link.ok()?.path()).ok()));
        files.sort();
        files
    }

    pub fn forget(&self, kind: Note) -> Result<()> {
        remove_directory(&self.notes_of(kind))
    }
}

/// When the file was last changed, if it exists.
pub fn date(path: &Path) -> Option<SystemTime> {
    path.metadata().and_then(|it| it.modified()).ok()
}

/// A short name for `bytes`, in hexadecimal.
pub fn digest(bytes: &[u8]) -> String {
    let digest = Md5::digest(bytes);
    digest[..8]
        .iter()
        .map(|byte| format!("{byte:02x}"))
        .collect()
}

/// Makes `path` a symbolic link to `file`. Many processes may do this at once.
pub fn link(file: &Path, path: &Path) -> Result<()> {
    if fs::read_link(path).is_ok_and(|old| old != file) {
        unless(ErrorKind::NotFound, fs::remove_file(path))?;
    }
    path.parent().map(fs::create_dir_all).transpose()?;
    let outcome = fs::os::unix::fs::symlink(file, path);
    Ok(unless(ErrorKind::AlreadyExists, outcome)?)
}

pub fn remove_directory(path: &Path) -> Result<()> {
    Ok(unless(ErrorKind::NotFound, fs::remove_dir_all(path))?)
}

fn unless(harmless: ErrorKind, outcome: io::Result<()>) -> io::Result<()> {
    outcome.or_else(|error| {
        if error.kind() == harmless {
            Ok(())
        } else {
            Err(error)
        }
    })
}
