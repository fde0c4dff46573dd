//! Makes a report the same whether Cargo compiled its crates or found them up to date.
//!
//! The build directory also has the binaries of other features and other packages, and a procedural macro
//! counts only while a crate that uses it is compiled. So each *unit*, which is one crate as one run of
//! rustc built it, has a directory:
//!
//! | Entry | Holds |
//! |---|---|
//! | `uses` | The names of its dependencies' directories, one a line |
//! | `binary` | A link to the executable or shared library, if it is one |
//! | `store/` | What macros counted while it was compiled |
//! | `current` | Nothing. It is there if the unit was compiled since the counts were last deleted |

use std::collections::HashSet;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::Result;
use fs_err as fs;

use super::doctests;
use super::invocation::Invocation;
use crate::counts::Counts;
use crate::data::{self, Data, Note};
use crate::job::Job;

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Unit(PathBuf);

fn directory(data: &Data) -> PathBuf {
    data.path("cargo/units")
}

fn entries(directory: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    (fs::read_dir(directory).into_iter().flatten()).filter_map(|entry| Some(entry.ok()?.path()))
}

/// The name of the unit that has this output, or this [stem](Invocation::stem).
fn name_of(output: &Path) -> String {
    let stem = output.file_stem().unwrap_or_default().as_bytes();
    let is_library = output.extension().is_some();
    let name = stem.strip_prefix(b"lib").filter(|_| is_library);
    let directory = output.parent().unwrap_or(output).as_os_str();
    data::digest(&[directory.as_bytes(), name.unwrap_or(stem)].join(&b'/'))
}

impl Unit {
    pub fn begin(data: &Data, stem: &Path, invocation: &Invocation) -> Result<Self> {
        let unit = Self(directory(data).join(name_of(stem)));
        data::remove_directory(&unit.0)?;
        fs::create_dir_all(&unit.0)?;
        let uses = Vec::from_iter(invocation.dependencies().map(name_of));
        fs::write(unit.0.join("uses"), uses.join("\n"))?;
        fs::write(unit.mark(), "")?;
        Ok(unit)
    }

    pub fn store(&self) -> PathBuf {
        self.0.join("store")
    }

    fn mark(&self) -> PathBuf {
        self.0.join("current")
    }

    pub fn set_binary(&self, binary: &Path) -> Result<()> {
        data::link(binary, &self.0.join("binary"))
    }

    fn binary(&self) -> Option<PathBuf> {
        fs::read_link(self.0.join("binary")).ok()
    }

    /// Its binary, if Cargo has given that a second name in `target`.
    fn binary_in_target(&self) -> Option<PathBuf> {
        (self.binary()).filter(|path| path.metadata().is_ok_and(|it| it.nlink() > 1))
    }

    /// Adds the macros' counts to the job's, unless they are there. Names in stores do not clash.
    pub fn publish_counts(&self, data: &Data) -> Result<()> {
        for file in entries(&self.store()) {
            data.make_room_for_counts(Job::Coverage)?;
            let copy = (data.counts(Job::Coverage)).join(file.strip_prefix(self.store())?);
            if !copy.exists() {
                data.update(&copy, &fs::read(file)?, 0o644)?;
            }
        }
        Ok(())
    }
}

fn all(data: &Data) -> Vec<Unit> {
    Vec::from_iter(entries(&directory(data)).map(Unit))
}

/// Takes every unit out of the report, for a command that starts afresh.
pub fn set_aside(data: &Data) -> Result<()> {
    for binary in data.notes(Note::Binary) {
        if binary.starts_with(data.path("cargo")) {
            data.forget_one(Note::Binary, &binary)?;
        }
    }
    data::remove_directory(&doctests::directory(data))?;
    for unit in all(data) {
        let _ = fs::remove_file(unit.mark());
        // Cargo leaves no sign that it wanted a unit which was up to date, except that it links a program
        // into `target` if it is not there. A copy in the program's place makes it do so.
        if let Some(binary) = unit.binary_in_target() {
            let copy = tempfile::NamedTempFile::new_in(data.root())?;
            fs::copy(&binary, copy.path())?;
            copy.as_file()
                .set_modified(fs::metadata(&binary)?.modified()?)?;
            copy.persist(binary)?;
        }
    }
    Ok(())
}

/// Brings back the units that the command compiled, linked into `target` or ran, and those that they use.
pub fn recall(data: &Data) -> Result<()> {
    let units = all(data);
    let is_current = |unit: &Unit| unit.mark().exists() || unit.binary_in_target().is_some();
    let (mut wanted, others): (Vec<_>, Vec<_>) = units.into_iter().partition(is_current);
    let named = |name: &str| Unit(directory(data).join(name));
    // A binary that ran is in the report already, so the counts are read only for the sake of macros.
    if others.iter().any(|unit| unit.store().exists()) {
        let ran = Counts::images_in(&data.counts(Job::Coverage))?;
        wanted.extend(ran.iter().map(|path| named(&name_of(path))));
    }
    let mut seen = HashSet::new();
    while let Some(unit) = wanted.pop() {
        if seen.insert(unit.clone()) {
            let uses = fs::read_to_string(unit.0.join("uses")).unwrap_or_default();
            wanted.extend(uses.lines().map(named));
            unit.binary()
                .map(|it| data.note(Note::Binary, &it))
                .transpose()?;
            unit.publish_counts(data)?;
        }
    }
    Ok(())
}
