//! The variables that make a command's compilers instrument, and its programs count.

use std::env;
use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::Result;

use crate::data::Data;
use crate::job::Job;
use crate::session::Recording;
use crate::{clang, runners, rust};

pub type Variables = Vec<(&'static str, OsString)>;

/// What one family of compilers, or the test runners, need.
#[derive(Default)]
pub struct Toolchain {
    pub variables: Variables,
    /// The LLVM release of each compiler.
    pub releases: Vec<u32>,
    /// One that must be on PATH, beside `bin`.
    pub directory: Option<PathBuf>,
}

/// Writes the wrappers, and returns the variables for `command`, which is empty if it is not known.
pub fn prepare(
    data: &Data,
    job: Job,
    recording: Recording,
    command: &[OsString],
) -> Result<Variables> {
    if job == Job::Coverage {
        data.set_precise(recording.precise)?;
    }
    // Under Cargo, C code is a dependency's, and is built as usual.
    let c = match rust::is_cargo(command) {
        true => Toolchain::default(),
        false => clang::prepare(data, job)?,
    };
    let rust = rust::prepare(data, job, command)?;
    if let Some(&oldest) = c.releases.iter().chain(&rust.releases).min() {
        data.set_release(job, oldest)?;
    }
    let tests = match recording.per_test {
        true => runners::prepare(data)?,
        false => Toolchain::default(),
    };
    let mut variables = [c.variables, rust.variables, tests.variables].concat();
    let directories = [tests.directory, rust.directory, Some(data.path("bin"))];
    let directories = Vec::from_iter(directories.into_iter().flatten());
    variables.push(("PATH", path_with(&directories)));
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

/// `PATH`, with `directories` first. A directory that has a colon cannot be on it.
fn path_with(directories: &[PathBuf]) -> OsString {
    let old = env::var_os("PATH").unwrap_or_default();
    let others = env::split_paths(&old).filter(|other| !directories.contains(other));
    env::join_paths(directories.iter().cloned().chain(others)).unwrap_or(old)
}
