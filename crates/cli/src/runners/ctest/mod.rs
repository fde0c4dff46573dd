//! Names ctest's tests, however ctest is started.
//!
//! ctest tells a test nothing of its name, but it learns of its tests by running `CTestTestfile.cmake` in
//! the build directory. So generated files there get a *hook*: a first line that includes a script of
//! ours under `--per-test`, and does nothing otherwise.
//!
//! | Hook in | Includes | Which |
//! |---|---|---|
//! | Each `CTestTestfile.cmake` | `ctest.cmake` | Names and announces each test |
//! | `CMakeSystem.cmake`, which CMake keeps and reads whenever it configures | `configure.cmake` | Has CMake hook the test files that it writes again, as it may in the middle of a `make` |

use std::collections::BTreeSet;
use std::env;
use std::ffi::{OsStr, OsString};
use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use anyhow::{Context, Result};
use fs_err as fs;

use super::{PER_TEST, directory, is_recording};
use crate::data::{Data, Note};
use crate::{child, message};

struct Script {
    name: &'static str,
    text: &'static str,
}

const FOR_CTEST: Script = Script {
    name: "ctest.cmake",
    text: include_str!("ctest.cmake"),
};

const FOR_CMAKE: Script = Script {
    name: "configure.cmake",
    text: include_str!("configure.cmake"),
};

impl Script {
    fn hook(&self) -> String {
        let path = format!("\"$ENV{{{PER_TEST}}}/{}\"", self.name);
        format!(
            "if(DEFINED ENV{{{PER_TEST}}}) # Added by instrlower cov --per-test\n  \
             include({path} OPTIONAL)\nendif()\n"
        )
    }

    /// Keeps the file's date, or the build would configure again.
    fn hook_into(&self, path: &Path, old: &[u8]) -> Result<()> {
        let hook = self.hook();
        if old.starts_with(hook.as_bytes()) {
            return Ok(());
        }
        let metadata = fs::metadata(path)?;
        let mut file = tempfile::NamedTempFile::new_in(path.with_file_name(""))?;
        file.write_all(&[hook.as_bytes(), old].concat())?;
        file.as_file().set_permissions(metadata.permissions())?;
        file.as_file().set_modified(metadata.modified()?)?;
        file.persist(path)?;
        Ok(())
    }
}

pub fn write_scripts(data: &Data) -> Result<()> {
    for script in [FOR_CTEST, FOR_CMAKE] {
        let path = directory(data).join(script.name);
        data.update(&path, script.text.as_bytes(), 0o644)?;
    }
    Ok(())
}

/// The top of one of CMake's build directories.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Build(PathBuf);

impl Build {
    /// Those that are, or are above, any of these absolute paths.
    fn around(paths: impl IntoIterator<Item = PathBuf>) -> Vec<Self> {
        let paths = Vec::from_iter(paths);
        (BTreeSet::from_iter(paths.iter().flat_map(|path| path.ancestors())).into_iter())
            .filter(|directory| directory.join("CMakeCache.txt").is_file())
            .map(|directory| Self(directory.into()))
            .collect()
    }

    /// ctest can be started in any of its directories. CMake lists `DIRECTORY/CMakeFiles/TARGET.dir`.
    fn test_files(&self) -> BTreeSet<PathBuf> {
        let list = fs::read(self.0.join("CMakeFiles/TargetDirectories.txt")).unwrap_or_default();
        (list.split(|&byte| byte == b'\n'))
            .filter_map(|line| Path::new(OsStr::from_bytes(line)).ancestors().nth(2))
            .chain([self.0.as_path()])
            .map(|directory| directory.join("CTestTestfile.cmake"))
            .collect()
    }

    /// There is one for each version of CMake that has configured here.
    fn system_files(&self) -> impl Iterator<Item = PathBuf> {
        let entries = fs::read_dir(self.0.join("CMakeFiles"))
            .into_iter()
            .flatten();
        (entries
            .flatten()
            .map(|it| it.path().join("CMakeSystem.cmake")))
        .filter(|it| it.is_file())
    }

    fn is_hooked(&self, data: &Data) -> bool {
        let hook = FOR_CMAKE.hook();
        let has_hook = |path| fs::read(path).is_ok_and(|text| text.starts_with(hook.as_bytes()));
        data.has_note(Note::CMakeBuild, &self.0) && self.system_files().all(has_hook)
    }

    fn try_to_hook(&self, data: &Data) -> Result<()> {
        for path in self.test_files() {
            // A file that somebody wrote is not ours to change.
            let text = fs::read(&path).unwrap_or_default();
            if text.starts_with(b"# CMake generated Testfile") {
                FOR_CTEST.hook_into(&path, &text)?;
            }
        }
        for path in self.system_files() {
            FOR_CMAKE.hook_into(&path, &fs::read(&path)?)?;
        }
        data.note(Note::CMakeBuild, &self.0)
    }

    /// The command may have nothing to do with this directory, so a failure does not stop it.
    fn hook(&self, data: &Data) {
        let context = || format!("ctest's tests in {} get no names", self.0.display());
        if let Err(error) = self.try_to_hook(data).with_context(context) {
            message::warning(error);
        }
    }
}

/// For builds that are up to date, and so call none of our wrappers.
pub fn hook_known_builds(data: &Data) {
    let noted = [Note::CMakeBuild, Note::Binary, Note::Object].map(|kind| data.notes(kind));
    for build in Build::around(noted.into_iter().flatten().chain(env::current_dir())) {
        build.hook(data);
    }
}

/// For builds that CMake has configured during the command, without our wrapper. It links in the build
/// directory.
pub fn hook_at_link(data: &Data) {
    if is_recording(data) {
        let builds = Build::around(env::current_dir());
        for build in builds.iter().filter(|build| !build.is_hooked(data)) {
            build.hook(data);
        }
    }
}

/// Hooks the builds that a command line of CMake's or ctest's may be about.
fn hook_named_builds(data: &Data, arguments: &[OsString]) {
    if !is_recording(data) {
        return;
    }
    let paths = arguments.iter().map(|word| {
        let word = word.as_bytes();
        let joined = ["-B", "--test-dir="].map(|option| word.strip_prefix(option.as_bytes()));
        OsStr::from_bytes(joined.into_iter().flatten().next().unwrap_or(word))
    });
    let paths = (paths.chain([".".as_ref()])).filter_map(|path| fs::canonicalize(path).ok());
    for build in Build::around(paths) {
        build.hook(data);
    }
}

pub fn run_hooked(data: &Data, mut program: Command, arguments: &[OsString]) -> Result<ExitCode> {
    hook_named_builds(data, arguments);
    child::replace_process(program.args(arguments))
}

pub fn run_cmake(data: &Data, mut cmake: Command, arguments: &[OsString]) -> Result<ExitCode> {
    match arguments.first().and_then(|word| word.to_str()) {
        Some("-E" | "-P" | "--install") => child::replace_process(cmake.args(arguments)),
        Some("--build") => run_hooked(data, cmake, arguments),
        _ => {
            let status = child::run_to_end(cmake.args(arguments))?;
            hook_named_builds(data, arguments);
            Ok(child::code(status).into())
        }
    }
}
