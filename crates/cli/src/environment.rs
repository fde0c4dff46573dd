//! The variables that make a command's compilers instrument, and its programs count.

use std::env;
use std::ffi::OsString;
use std::path::Path;

use anyhow::Result;

use crate::clang;
use crate::data::Data;
use crate::job::Job;

pub type Variables = Vec<(&'static str, OsString)>;

/// What one family of compilers needs.
#[derive(Default)]
pub struct Toolchain {
    pub variables: Variables,
    /// The LLVM release of each compiler.
    pub releases: Vec<u32>,
}

/// Writes the wrappers, and returns the variables for `command`, which is empty if it is not known.
pub fn prepare(data: &Data, job: Job, command: &[OsString]) -> Result<Variables> {
    let is_cargo = (command.first()).is_some_and(|program| Path::new(program).ends_with("cargo"));
    // Under Cargo, C code is a dependency's, and is built as usual.
    let toolchain = if is_cargo {
        Toolchain::default()
    } else {
        clang::prepare(data, job)?
    };
    let mut variables = toolchain.variables;
    if let Some(&oldest) = toolchain.releases.iter().min() {
        data.set_release(job, oldest)?;
    }
    variables.push(("PATH", path_with(&data.path("bin"))));
    if job.is_instrumented() {
        // Under %c a kill loses nothing, but LLVM records no values, which PGO needs.
        let pattern = if job == Job::Coverage {
            "%m%c.profraw"
        } else {
            "%m.profraw"
        };
        variables.extend([
            ("INSTRLOWER_STORE", data.counts(job).into()),
            (
                "LLVM_PROFILE_FILE",
                data.raw_counts(job).join(pattern).into(),
            ),
        ]);
    }
    Ok(variables)
}

/// `PATH`, with `directory` first. A directory that has a colon cannot be on it.
fn path_with(directory: &Path) -> OsString {
    let old = env::var_os("PATH").unwrap_or_default();
    let others = env::split_paths(&old).filter(|other| other != directory);
    env::join_paths([directory.to_owned()].into_iter().chain(others)).unwrap_or(old)
}
