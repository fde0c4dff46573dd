//! The programs that `--per-test` puts on `PATH`. As [Rust's wrappers](crate::rust::Wrapper) are, each is
//! a link to this program, which learns all from that path.

use std::env;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{self, Path, PathBuf};
use std::process::{Command, ExitCode};

use anyhow::{Context, Result, ensure};
use rustix::param::linux_execfn;

use super::{cargo, ctest};
use crate::data::{self, Data};

const DIRECTORY: &str = "per-test";

#[derive(Clone, Copy)]
pub(super) enum Role {
    Cmake,
    Ctest,
    /// What Cargo calls a target's runner: the program that it starts each binary with.
    Runner,
}

impl Role {
    const ALL: [Self; 3] = [Self::Cmake, Self::Ctest, Self::Runner];

    pub fn file_name(self) -> &'static str {
        match self {
            Self::Cmake => "cmake",
            Self::Ctest => "ctest",
            Self::Runner => "instrlower-runner",
        }
    }

    pub fn path(self, data: &Data) -> PathBuf {
        data.wrapper(DIRECTORY).join(self.file_name())
    }

    /// The first program of this name on PATH that is not a wrapper of ours.
    fn original(self) -> Option<PathBuf> {
        let is_ours = |path: &Path| path.with_file_name(Self::Runner.file_name()).exists();
        (which::which_all(self.file_name()).ok()?).find(|path| !is_ours(path))
    }
}

/// Returns their directory.
pub fn install(data: &Data) -> Result<PathBuf> {
    let directory = data.wrapper(DIRECTORY);
    ensure!(
        env::join_paths([&directory]).is_ok(),
        "--per-test must put {} on PATH; give --dir a path that has no colon",
        directory.display()
    );
    for role in Role::ALL {
        // A build that asks whether there is a CMake must get the true answer.
        if matches!(role, Role::Runner) || role.original().is_some() {
            data::link(&env::current_exe()?, &role.path(data))?;
        }
    }
    Ok(directory)
}

pub struct Wrapper {
    role: Role,
    data: Data,
}

impl Wrapper {
    /// The wrapper by whose name this program was started, if it was.
    pub fn of_this_process() -> Option<Self> {
        let path = path::absolute(OsStr::from_bytes(linux_execfn().to_bytes())).ok()?;
        let data = Data::at(path.ancestors().nth(3)?);
        let role = (Role::ALL.into_iter()).find(|role| role.path(&data) == path)?;
        Some(Self { role, data })
    }

    pub fn run(&self, arguments: &[OsString]) -> Result<ExitCode> {
        let original = || {
            let name = self.role.file_name();
            let path =
                (self.role.original()).with_context(|| format!("there is no {name} on PATH"));
            path.map(Command::new)
        };
        match self.role {
            Role::Cmake => ctest::run_cmake(&self.data, original()?, arguments),
            Role::Ctest => ctest::run_hooked(&self.data, original()?, arguments),
            Role::Runner => cargo::run_binary(&self.data, arguments),
        }
    }
}
