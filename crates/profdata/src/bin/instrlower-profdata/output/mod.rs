//! Writes the output whole or not at all, and never over a raw profile.

mod in_place;

use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind, IsTerminal, Read, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use instrlower_format::store::{build, run};
use instrlower_profdata::{TEMPORARY_FILE_PREFIX, is_raw_profile};
use tempfile::NamedTempFile;

/// The operating system follows no longer chain of links.
const MAX_LINKS: usize = 40;

pub fn is_standard_stream(path: &Path) -> bool {
    path.as_os_str() == "-"
}

pub struct Output {
    path: PathBuf,
    /// What is there now.
    previous: Option<Metadata>,
}

impl Output {
    /// Checks, before any work is done, that `path` is a sensible place to write.
    pub fn new(path: &Path) -> Result<Self> {
        let previous = if is_standard_stream(path) {
            None
        } else {
            fs::metadata(path).ok()
        };
        let output = Self {
            path: path.to_owned(),
            previous,
        };
        output.check().with_context(|| output.failure())?;
        Ok(output)
    }

    pub fn is_terminal(&self) -> bool {
        is_standard_stream(&self.path) && io::stdout().is_terminal()
    }

    /// Whether `path` is, under any name, the file that will be written.
    pub fn is(&self, path: &Path) -> bool {
        let written = if is_standard_stream(&self.path) {
            Path::new("/dev/stdout")
        } else {
            &self.path
        };
        // Comparing opens both files, so sizes go first.
        let size = |path: &Path| {
            fs::metadata(path)
                .ok()
                .filter(Metadata::is_file)
                .map(|file| file.len())
        };
        size(written).is_some_and(|written| size(path) == Some(written))
            && same_file::is_same_file(written, path).unwrap_or(false)
    }

    /// Fails if `path`, which the command needs as `role`, would be overwritten.
    pub fn check_is_not(&self, path: &Path, role: &str) -> Result<()> {
        let name = path.display();
        ensure!(!self.is(path), "{name} is both {role} and the output");
        Ok(())
    }

    /// Has `fill` write the content. If it fails, a file that was there stays as it was.
    /// After an I/O error, `fill` may be asked to start again in another place.
    pub fn write<T>(&self, fill: impl Fn(&mut dyn Write) -> Result<T>) -> Result<T> {
        let write = || {
            let mut stream: Box<dyn Write> = if is_standard_stream(&self.path) {
                Box::new(io::stdout().lock())
            } else if self.is_stream() {
                Box::new(File::options().append(true).open(&self.path)?)
            } else {
                return self.write_file(&fill);
            };
            let result = fill(&mut stream)?;
            stream.flush()?;
            Ok(result)
        };
        write().with_context(|| self.failure())
    }

    /// A device or a pipe, which has no content to keep.
    fn is_stream(&self) -> bool {
        self.previous
            .as_ref()
            .is_some_and(|previous| !previous.is_file())
    }

    fn failure(&self) -> String {
        if is_standard_stream(&self.path) {
            "cannot write to standard output".into()
        } else {
            format!("cannot write {}", self.path.display())
        }
    }

    fn check(&self) -> Result<()> {
        let Some(previous) = &self.previous else {
            let directory = directory_of(&self.path);
            ensure!(
                directory.is_dir(),
                "there is no directory {}",
                directory.display()
            );
            return Ok(());
        };
        ensure!(!previous.is_dir(), "it is a directory");
        if !self.is_stream() {
            // A rename would ignore the file's write protection.
            File::options().write(true).open(&self.path)?;
            let mut head = Vec::new();
            match File::open(&self.path) {
                Err(error) if error.kind() == ErrorKind::PermissionDenied => return Ok(()),
                file => file?.take(8).read_to_end(&mut head)?,
            };
            ensure!(
                !is_raw_profile(&head),
                "it is a raw profile, and those are never overwritten; choose another name for -o"
            );
            ensure!(
                ![build::MAGIC, run::MAGIC]
                    .iter()
                    .any(|magic| head == magic.to_le_bytes()),
                "it is a store's file, and those are never overwritten; choose another name for -o"
            );
        }
        Ok(())
    }

    /// Stages the content beside the destination. Where that fails, a file that is already there is
    /// written in place from somewhere else.
    fn write_file<T>(&self, fill: &impl Fn(&mut dyn Write) -> Result<T>) -> Result<T> {
        let exists = self.previous.is_some();
        let destination = links(&self.path)
            .last()
            .expect("the path itself comes first");
        // A descriptor would stay on the old file. A link in /proc can lead to a nameless file.
        if exists && (links(&self.path).any(|link| is_descriptor(&link)) || !destination.exists()) {
            return in_place::write(&self.path, fill);
        }
        match self.write_from_beside(&destination, fill) {
            Err(error) if exists && in_place::may_retry(&error) => {
                in_place::write(&self.path, fill)
            }
            outcome => outcome,
        }
    }

    /// Fills a file beside the destination. Once that is on the disk, it is renamed or else copied.
    fn write_from_beside<T>(
        &self,
        destination: &Path,
        fill: &impl Fn(&mut dyn Write) -> Result<T>,
    ) -> Result<T> {
        let mut temporary = self.temporary_beside(destination)?;
        let result = fill(temporary.as_file_mut())?;
        temporary.as_file().sync_data()?;
        if let Some(previous) = &self.previous
            && !can_stand_in(&temporary.as_file().metadata()?, previous)
        {
            in_place::copy(temporary, &self.path)?;
            return Ok(result);
        }
        match temporary.persist(destination) {
            Ok(_) => {}
            Err(refused) if self.previous.is_some() => in_place::copy(refused.file, &self.path)?,
            Err(refused) => return Err(refused.error.into()),
        }
        Ok(result)
    }

    fn temporary_beside(&self, destination: &Path) -> io::Result<NamedTempFile> {
        // Created as any new file is, rather than private, so that the umask decides who may read it.
        let temporary = tempfile::Builder::new()
            .prefix(TEMPORARY_FILE_PREFIX)
            .make_in(directory_of(destination), |path| File::create_new(path))?;
        if let Some(previous) = &self.previous {
            temporary
                .as_file()
                .set_permissions(previous.permissions())?;
        }
        Ok(temporary)
    }
}

/// Whether renaming `new` over `old` would part no hard links, and keep the owner and the group.
#[cfg(unix)]
fn can_stand_in(new: &Metadata, old: &Metadata) -> bool {
    use std::os::unix::fs::MetadataExt;
    old.nlink() <= 1 && (new.uid(), new.gid()) == (old.uid(), old.gid())
}

#[cfg(not(unix))]
fn can_stand_in(_new: &Metadata, _old: &Metadata) -> bool {
    true
}

/// Whether `path` is an entry of `/dev/fd`, or of a process's `fd` in `/proc`.
fn is_descriptor(path: &Path) -> bool {
    directory_of(path).canonicalize().is_ok_and(|directory| {
        directory == Path::new("/dev/fd")
            || (directory.starts_with("/proc") && directory.ends_with("fd"))
    })
}

/// `path`, and then each place to which its symbolic links lead.
fn links(path: &Path) -> impl Iterator<Item = PathBuf> {
    let follow = |link: &PathBuf| Some(directory_of(link).join(fs::read_link(link).ok()?));
    std::iter::successors(Some(path.to_owned()), follow).take(MAX_LINKS)
}

fn directory_of(path: &Path) -> &Path {
    path.parent()
        .filter(|parent| !parent.as_os_str().is_empty())
        .unwrap_or(Path::new("."))
}
