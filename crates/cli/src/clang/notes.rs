//! What a wrapper notes of one command line, for the report or the check that follows the build.

use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::Result;
use fs_err as fs;
use memchr::memmem;

use super::invocation::Invocation;
use crate::data::{Data, Note, date};
use crate::job::{self, Job};

pub struct Step<'a> {
    pub data: &'a Data,
    pub job: Job,
    /// The wrapper's script, which is as old as the job's settings.
    pub script: Option<&'a Path>,
    pub invocation: &'a Invocation,
}

impl Step<'_> {
    /// `command` is the one that is about to run.
    pub fn leave_notes(&self, command: Command) -> Result<()> {
        let (data, invocation) = (self.data, self.invocation);
        let is_of_project = |input: &Path| {
            input.is_relative() || data.root().parent().is_some_and(|it| input.starts_with(it))
        };
        for input in invocation
            .linked_files()
            .iter()
            .filter(|it| is_of_project(it))
        {
            if self.is_stale(input) {
                data.note(Note::Stale, input)?;
            } else if self.job == Job::Coverage && input.extension().is_some_and(|it| it == "a") {
                // Its members may be gone, or have come from a compiler cache in front of us.
                data.note(Note::Object, input)?;
            } else if self.job == Job::Optimising && date(input) >= self.script.and_then(date) {
                data.note(Note::Linked, input)?;
            }
        }
        match self.job {
            Job::Coverage => self.note_outputs(),
            Job::Training => Ok(()),
            Job::Optimising => self.note_match(command),
        }
    }

    fn note_outputs(&self) -> Result<()> {
        let (data, invocation) = (self.data, self.invocation);
        let kind = if invocation.links_image() {
            Note::Binary
        } else {
            Note::Object
        };
        for output in invocation.outputs() {
            data.note(kind, &output)?;
        }
        if invocation.has_prefix("-flto") && invocation.has("-c") {
            invocation
                .sources
                .iter()
                .try_for_each(|source| data.note(Note::Bitcode, source))?;
        }
        Ok(())
    }

    /// clang says nothing when it finds none of a unit's functions in the profile. So until one has
    /// matched, this compiles each unit an extra time, and looks at its IR.
    fn note_match(&self, mut command: Command) -> Result<()> {
        // Standard input can be read only once.
        let source = self
            .invocation
            .sources
            .first()
            .filter(|it| *it != Path::new("-"));
        let Some(source) = source.filter(|_| self.invocation.makes_code()) else {
            return Ok(());
        };
        self.data.note(Note::Optimised, source)?;
        if self.data.notes(Note::Matched).is_empty() {
            command.args(["-Xclang=-mllvm", "-Xclang=-print-after=pgo-instr-use"]);
            let output = command.stdin(Stdio::null()).output()?;
            if memmem::find(&output.stderr, job::MATCH_IN_IR).is_some() {
                self.data.note(Note::Matched, source)?;
            }
        }
        Ok(())
    }

    /// Whether the build has left this object or library as it was before the job began.
    fn is_stale(&self, input: &Path) -> bool {
        let marks: &[&str] = match self.job {
            Job::Coverage => &["__covrec_", "__llvm_covfun"],
            Job::Training => &["__llvm_profile_raw_version"],
            Job::Optimising => &[],
        };
        let lacks_marks = |bytes: Vec<u8>| {
            marks
                .iter()
                .all(|mark| memmem::find(&bytes, mark.as_bytes()).is_none())
        };
        date(input) < self.script.and_then(date) && fs::read(input).is_ok_and(lacks_marks)
    }
}
