//! Makes a report the same whether Cargo compiled its crates or found them up to date.
//!
//! The build directory also has the binaries of other features and other packages, and a procedural macro
//! counts only while a crate that uses it is compiled. So each *unit*, which is one crate as one run of
//! rustc built it, has a directory:
//!
//! | Entry | Holds |
//! |---|---|
//! | `uses` | The names of its dependencies' directories, one a line |
//! | `output` | A link to its executable or library |
//! | `place` | A link to where Cargo puts that in `target` |
//! | `test` | For [a test binary](TestBinary), its harness and its id |
//! | `store/` | What macros counted while it was compiled |

use std::collections::HashSet;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::Result;
use fs_err as fs;
use instrlower_coverage::Binary;

use super::doctests;
use super::invocation::Invocation;
use super::test_binary::TestBinary;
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

fn build_id(path: &Path) -> Option<Vec<u8>> {
    Some(Binary::open(path).ok()?.build_id()?.to_vec())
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
    fn named(data: &Data, name: &str) -> Self {
        Self(directory(data).join(name))
    }

    pub fn of(data: &Data, output: &Path) -> Self {
        Self::named(data, &name_of(output))
    }

    pub fn begin(data: &Data, invocation: &Invocation) -> Result<Self> {
        let unit = Self::of(data, &invocation.stem());
        data::remove_directory(&unit.0)?;
        fs::create_dir_all(&unit.0)?;
        let uses = Vec::from_iter(invocation.dependencies().map(name_of));
        fs::write(unit.0.join("uses"), uses.join("\n"))?;
        let output = (invocation.image()).unwrap_or_else(|| invocation.library("rlib"));
        data::link(&output, &unit.0.join("output"))?;
        if let Some(binary) = TestBinary::built_by(invocation) {
            binary.save(&unit)?;
        }
        Ok(unit)
    }

    pub fn test(&self) -> PathBuf {
        self.0.join("test")
    }

    pub fn store(&self) -> PathBuf {
        self.0.join("store")
    }

    fn output(&self) -> Option<PathBuf> {
        fs::read_link(self.0.join("output")).ok()
    }

    /// Its output, if Cargo has given that a second name in `target`.
    fn output_in_target(&self) -> Option<PathBuf> {
        (self.output()).filter(|path| path.metadata().is_ok_and(|it| it.nlink() > 1))
    }

    pub fn set_place(&self, place: &Path) -> Result<()> {
        data::link(place, &self.0.join("place"))
    }

    /// Whether Cargo has copied its output into `target` since then, as it does across file systems.
    fn was_copied(&self, since: SystemTime) -> bool {
        let place = self.0.join("place");
        data::date(&place) >= Some(since)
            && build_id(&place).is_some_and(|id| Some(id) == self.build_id())
    }

    fn build_id(&self) -> Option<Vec<u8>> {
        build_id(&self.output()?)
    }

    fn add_to_report(&self, data: &Data) -> Result<()> {
        if let Some(output) = self.output() {
            // A link takes only those parts of a library that it needs, and may miss whole modules.
            let is_archive = output.extension().is_some_and(|it| it == "rlib");
            data.note(
                if is_archive {
                    Note::Object
                } else {
                    Note::Binary
                },
                &output,
            )?;
        }
        for file in entries(&self.store()) {
            // Names in stores do not clash, so nothing is added twice.
            let copy = (data.counts(Job::Coverage)).join(file.strip_prefix(self.store())?);
            if !copy.exists() {
                data.update(&copy, &fs::read(file)?, 0o644)?;
            }
        }
        Ok(())
    }
}

/// Adds these units to the report, with all that they use.
pub(super) fn include(data: &Data, units: impl IntoIterator<Item = Unit>) -> Result<()> {
    visit_with_dependencies(data, units, |unit| unit.add_to_report(data))
}

/// A build script runs these only when Cargo sees fit, and counts nothing in their generic code.
pub(super) fn note_build_dependencies(data: &Data, script: &Invocation) -> Result<()> {
    let units = script.dependencies().map(|it| Unit::of(data, it));
    visit_with_dependencies(data, units, |unit| {
        (unit.output()).map_or(Ok(()), |it| data.note(Note::BuildDependency, &it))
    })
}

fn visit_with_dependencies(
    data: &Data,
    units: impl IntoIterator<Item = Unit>,
    visit: impl Fn(&Unit) -> Result<()>,
) -> Result<()> {
    let (mut left, mut seen) = (Vec::from_iter(units), HashSet::new());
    while let Some(unit) = left.pop() {
        if seen.insert(unit.clone()) {
            let uses = fs::read_to_string(unit.0.join("uses")).unwrap_or_default();
            left.extend(uses.lines().map(|name| Unit::named(data, name)));
            visit(&unit)?;
        }
    }
    Ok(())
}

/// Takes every unit out of the report, for a command that starts afresh.
pub fn set_aside(data: &Data) -> Result<()> {
    for kind in [Note::Binary, Note::Object] {
        for file in data.notes(kind) {
            if file.starts_with(data.path("cargo")) {
                data.forget_one(kind, &file)?;
            }
        }
    }
    data::remove_directory(&doctests::directory(data))?;
    // Cargo leaves no sign that it wanted a unit which was up to date, except that it links the output
    // into `target` if it is not there. A copy in the output's place makes it do so.
    for output in entries(&directory(data)).filter_map(|it| Unit(it).output_in_target()) {
        let copy = tempfile::NamedTempFile::new_in(data.root())?;
        fs::copy(&output, copy.path())?;
        (copy.as_file()).set_modified(fs::metadata(&output)?.modified()?)?;
        copy.persist(output)?;
    }
    Ok(())
}

/// Brings back the units that the command linked into `target` or ran. The wrapper has seen to those that
/// it compiled.
pub fn recall(data: &Data, start: SystemTime) -> Result<()> {
    if !directory(data).is_dir() {
        return Ok(());
    }
    let ran = Counts::build_ids_in(&data.counts(Job::Coverage))?;
    let is_wanted = |unit: &Unit| {
        unit.output_in_target().is_some()
            || unit.was_copied(start)
            || unit.build_id().is_some_and(|id| ran.contains(&id))
    };
    include(data, entries(&directory(data)).map(Unit).filter(is_wanted))
}
