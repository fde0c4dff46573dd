//! A scratch directory in which to run our tool and LLVM's.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use instrlower_profdata::{MergeOptions, Merged, Merger, Profile};
use tempfile::TempDir;

pub const TOOL: &str = env!("CARGO_BIN_EXE_instrlower-profdata");

pub struct Scratch(TempDir);

impl Scratch {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn with(files: &[(&str, &str)]) -> Self {
        let scratch = Self::new();
        files
            .iter()
            .for_each(|(name, content)| scratch.write(name, content));
        scratch
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: impl AsRef<Path>, content: impl AsRef<[u8]>) {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    /// `arguments` are split at spaces.
    pub fn command(&self, program: impl AsRef<OsStr>, arguments: &str) -> Command {
        let mut command = Command::new(program);
        command
            .args(arguments.split_whitespace())
            .current_dir(self.0.path());
        command.env_remove("INSTRLOWER_FOR_LLVM").env("TOOL", TOOL);
        command
    }

    pub fn run(&self, program: impl AsRef<OsStr>, arguments: &str) -> Outcome {
        Outcome::of(&mut self.command(program, arguments))
    }

    pub fn ours(&self, arguments: &str) -> Outcome {
        self.run(TOOL, arguments)
    }

    /// Runs a script in which `$TOOL` is our tool.
    pub fn shell(&self, script: &str) -> Outcome {
        Outcome::of(self.command("bash", "-c").arg(script))
    }

    /// The merge of `arguments`, which must draw no message, as [`Outcome::fields`].
    #[track_caller]
    pub fn merged(&self, arguments: &str) -> String {
        self.ours(&format!("merge --text {arguments}"))
            .quiet()
            .fields()
    }
}

pub struct Outcome {
    command: String,
    pub status: Option<i32>,
    pub stdout: Vec<u8>,
    pub stderr: String,
}

impl Outcome {
    pub fn of(command: &mut Command) -> Self {
        let output = command
            .output()
            .unwrap_or_else(|error| panic!("{command:?}: {error}"));
        let stderr = String::from_utf8_lossy(&output.stderr).into_owned();
        Self {
            command: format!("{command:?}"),
            status: output.status.code(),
            stdout: output.stdout,
            stderr,
        }
    }

    #[track_caller]
    pub fn succeeds(self) -> Self {
        self.ends(0, &[])
    }

    #[track_caller]
    pub fn quiet(self) -> Self {
        assert_eq!(self.stderr, "", "{}", self.command);
        self.succeeds()
    }

    #[track_caller]
    pub fn warns(self, phrases: &[&str]) -> Self {
        self.ends(0, &["warning: "]).ends(0, phrases)
    }

    #[track_caller]
    pub fn fails(self, phrases: &[&str]) -> Self {
        self.ends(1, &["error: "]).ends(1, phrases)
    }

    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.stdout).into_owned()
    }

    /// A text profile on one line, without its comments.
    pub fn fields(&self) -> String {
        let text = self.text();
        let fields = text
            .lines()
            .filter(|line| !line.is_empty() && !line.starts_with('#'));
        fields.collect::<Vec<_>>().join(" ")
    }

    /// The version of an indexed profile.
    pub fn version(&self) -> u8 {
        self.stdout[8]
    }

    #[track_caller]
    fn ends(self, status: i32, phrases: &[&str]) -> Self {
        let Self {
            command, stderr, ..
        } = &self;
        assert_eq!(self.status, Some(status), "{command}\n{stderr}");
        for phrase in phrases {
            assert!(
                stderr.contains(phrase),
                "{command}\nwanted {phrase:?} in:\n{stderr}"
            );
        }
        self
    }
}

/// A text profile from its fields, which are separated by spaces.
pub fn text(fields: &str) -> String {
    fields
        .split_whitespace()
        .flat_map(|field| [field, "\n"])
        .collect()
}

/// A directory with a text profile for each name and fields.
pub fn profiles(files: &[(&str, &str)]) -> Scratch {
    let scratch = Scratch::new();
    files
        .iter()
        .for_each(|(name, fields)| scratch.write(name, text(fields)));
    scratch
}

/// Merges through the library, from each input's name and profiles.
pub fn merge_profiles(inputs: &[(&str, &[Profile])]) -> Merged {
    let mut merger = Merger::new(MergeOptions::default());
    for (name, profiles) in inputs {
        merger.add(name, profiles, 1).unwrap();
    }
    merger.finish()
}
