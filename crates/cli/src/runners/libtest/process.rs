//! Runs one test in a process of its own, and tells its output from libtest's.

use std::ffi::OsString;
use std::mem;
use std::os::unix::ffi::OsStringExt;
use std::time::{Duration, Instant};

use anyhow::Result;
use memchr::{memmem, memrchr};

use super::FAILED;
use super::capture;
use super::options::Options;
use crate::runners::TEST;
use crate::runners::cargo::Program;
use crate::runners::roster::{Entry, Kind};

/// After this long, libtest says that a test is still running.
pub const SLOW: Duration = Duration::from_secs(60);

pub enum Event<'a> {
    /// Output that is not captured.
    Printed(Vec<u8>),
    Slow(&'a str),
    Ended(Outcome<'a>),
}

pub struct Outcome<'a> {
    pub name: &'a str,
    pub should_panic: bool,
    pub verdict: Verdict,
    /// What is captured.
    pub output: Vec<u8>,
}

pub enum Verdict {
    Passed,
    Failed,
    /// With any reason, after a comma.
    Ignored(String),
}

pub struct Test<'a> {
    pub id: &'a str,
    pub name: &'a str,
    /// It is started all the same, since only so does libtest give the reason.
    pub is_ignored: bool,
}

impl<'a> Test<'a> {
    /// Returns the last event, and tells of the others as they happen.
    pub fn run(
        &self,
        program: &Program,
        options: &Options,
        tell: impl Fn(Event<'a>),
    ) -> Result<Event<'a>> {
        let mut command = program.command();
        // What libtest captures is lost if the test aborts. With one thread, it would print the test's
        // name before the test's output and the verdict after it.
        command.args(["--exact", self.name, "--nocapture", "--test-threads=2"]);
        command.args(["--color=never", "--format=pretty"]);
        if !self.is_ignored {
            let name = Entry::new(Kind::Rust, self.id, self.name).name();
            command
                .arg("--include-ignored")
                .env(TEST, OsString::from_vec(name));
        }

        let (mut start, mut passed_on) = (Some(Instant::now()), 0);
        let mut is_passing_on = !options.captures();
        let (status, bytes) = capture::run(command, options.captures(), |bytes| {
            if start.take_if(|start| start.elapsed() >= SLOW).is_some() {
                tell(Event::Slow(self.name));
            }
            // A line that has no end yet may turn out to be libtest's, and so may an empty one.
            let new = if is_passing_on {
                &bytes[passed_on..]
            } else {
                &[]
            };
            let lines = memrchr(b'\n', new).map(|last| &new[..=last]);
            if let Some(lines) = lines.filter(|&it| it != b"\n") {
                let transcript = Transcript::parse(lines, self.name);
                is_passing_on = !transcript.has_ended;
                if is_passing_on {
                    tell(Event::Printed(transcript.output));
                    passed_on += lines.len();
                }
            }
        })?;

        let mut transcript = Transcript::parse(&bytes[passed_on..], self.name);
        let mut output = transcript.output;
        if !options.captures() {
            tell(Event::Printed(mem::take(&mut output)));
        }
        output.append(&mut transcript.note);
        let is_as_libtest_fails = transcript.has_ended && status.code() == Some(FAILED.into());
        if !status.success() && !is_as_libtest_fails {
            output.extend(format!("\nnote: the test's process ended with {status}\n").bytes());
        }
        Ok(Event::Ended(Outcome {
            name: self.name,
            should_panic: transcript.should_panic,
            verdict: match status.success() {
                true if self.is_ignored => Verdict::Ignored(transcript.reason),
                true => Verdict::Passed,
                false => Verdict::Failed,
            },
            output,
        }))
    }
}

/// What a process that ran one test has printed. No verdict is taken from it, since the test's own
/// threads and processes can print into the middle of libtest's lines.
#[derive(Default)]
struct Transcript {
    /// All before libtest's verdict, but for libtest's own lines.
    output: Vec<u8>,
    has_ended: bool,
    should_panic: bool,
    /// Why the test is ignored.
    reason: String,
    /// What libtest says of a failure, such as that the test did not panic.
    note: Vec<u8>,
}

impl Transcript {
    fn parse(bytes: &[u8], name: &str) -> Self {
        let mut bytes = bytes.to_vec();
        let seconds = SLOW.as_secs();
        let slow = format!("test {name} has been running for over {seconds} seconds\n");
        for line in ["\nrunning 1 test\n", &slow] {
            if let Some(start) = memmem::find(&bytes, line.as_bytes()) {
                bytes.drain(start..start + line.len());
            }
        }
        let last_verdict = [(false, ""), (true, " - should panic")]
            .map(|(should_panic, mode)| (should_panic, format!("test {name}{mode} ... ")))
            .into_iter()
            .filter_map(|(it, text)| {
                Some((memmem::rfind(&bytes, text.as_bytes())?, text.len(), it))
            })
            .max();
        let Some((start, length, should_panic)) = last_verdict else {
            return Self {
                output: bytes,
                ..Self::default()
            };
        };
        let rest = String::from_utf8_lossy(&bytes[start + length..]).into_owned();
        let between =
            |first: &str, last: &str| Some(rest.split_once(first)?.1.rsplit_once(last)?.0);
        bytes.truncate(start);
        Self {
            output: bytes,
            has_ended: true,
            should_panic,
            reason: between("ignored", "\n\ntest result: ")
                .unwrap_or_default()
                .into(),
            note: (between(&format!("---- {name} stdout ----\n"), "\n\nfailures:\n"))
                .map(Vec::from)
                .unwrap_or_default(),
        }
    }
}
