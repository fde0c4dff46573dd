//! What `cov`, `pgo train` and `pgo use` share: running a command with our compilers.

use std::ffi::OsString;
use std::fs::File;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;

use crate::child::Ready;
use crate::data::{Data, Note};
use crate::job::{self, Job};
use crate::{environment, message, runners, rust};

/// Why a build may not have called our compilers, and what to do about it.
pub fn why_nothing_was_built(data: &Data) -> &'static str {
    match rust::is_project() || rust::has_run(data) {
        true => rust::WHY_NOTHING_WAS_BUILT,
        false => WHY_NO_C_WAS_BUILT,
    }
}

const WHY_NO_C_WAS_BUILT: &str = "\
If the build was up to date, clean it first, as in: sh -c 'make clean && make check'
If it was configured without instrlower, configure a new build directory in the same command.
If its Makefile sets CC, overrule that: make CC=instrlower-clang CXX=instrlower-clang++";

/// Tells what the wrappers have noticed during the last build.
pub fn mention_notes(data: &Data, job: Job) {
    let list = |paths: Vec<PathBuf>| {
        (!paths.is_empty()).then(|| message::some_of(paths.iter().map(|it| it.display())))
    };
    if let Some(binaries) = list(data.notes(Note::Atomic)) {
        job::mention_atomics(binaries);
        if data.looks_like_pattern() {
            message::warning(
                "their counts may be lost, since the data directory's path has a %; give --dir another",
            );
        }
    }
    if let Some(objects) = list(data.notes(Note::Stale)) {
        message::warning(format_args!(
            "the build linked objects that it had not compiled for {}: {objects}; if they are the \
             project's, clean the build and run this again",
            job.name(),
        ));
    }
}

/// How a command's counts are kept.
#[derive(Clone, Copy, Default)]
pub struct Recording {
    /// The job's earlier counts stay.
    pub append: bool,
    /// Test runners give each test's counts its name.
    pub per_test: bool,
    /// The build also counts which calls come back.
    pub precise: bool,
}

/// A command that has ended.
pub struct Session {
    status: u8,
    _lock: File,
}

impl Session {
    /// Deletes the job's earlier counts, unless `append`, once the command is sure to start.
    pub fn run(data: &Data, job: Job, recording: Recording, command: &[OsString]) -> Result<Self> {
        let Recording {
            append, per_test, ..
        } = recording;
        let lock = data.lock(append)?;
        let command = Ready::new(
            command,
            environment::prepare(data, job, recording, command)?,
        )?;
        if !append {
            for kind in [
                Note::Stale,
                Note::Atomic,
                Note::Optimised,
                Note::Linked,
                Note::Matched,
            ] {
                data.forget(kind)?;
            }
        }
        if job.is_instrumented() {
            if !append {
                data.delete_counts(job)?;
            }
            data.make_room_for_counts(job)?;
        }
        if job == Job::Coverage && !append {
            rust::units::set_aside(data)?;
            runners::forget(data)?;
        }
        if per_test {
            runners::start(data)?;
        }
        // File times come from a coarser clock than the system's.
        let start = lock.metadata()?.modified()?;
        let status = command.run()?;
        if job == Job::Coverage {
            rust::units::recall(data, start)?;
        }
        Ok(Self {
            status,
            _lock: lock,
        })
    }

    pub fn has_failed(&self) -> bool {
        self.status != 0
    }

    /// The command's failure outranks ours.
    pub fn end(self, outcome: Result<()>) -> Result<ExitCode> {
        if self.has_failed() {
            // The failure is the likelier cause, so any advice on further lines is left out.
            outcome.unwrap_or_else(|error| {
                message::error(format!("{error:#}").lines().next().unwrap_or_default())
            });
        } else {
            outcome?;
        }
        Ok(self.status.into())
    }
}
