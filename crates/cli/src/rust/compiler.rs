//! What one rustc is, and can do.

use std::env;
use std::ffi::{OsStr, OsString};
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result};
use fs_err as fs;
use memchr::memmem;

use crate::install;

/// Lets a stable compiler take unstable options: always if it is 1, or else for the crates that it lists.
pub const BOOTSTRAP: &str = "RUSTC_BOOTSTRAP";

pub struct Rustc {
    words: Vec<OsString>,
    /// The 95 of 1.95.
    pub minor: u32,
    /// Its LLVM's.
    pub release: u32,
    pub host: String,
    is_nightly: bool,
}

/// How rustc names symbols unless it is told.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mangling {
    Legacy,
    V0,
}

impl Rustc {
    /// rustdoc answers in the same way.
    pub fn identify(words: &[OsString]) -> Result<Self> {
        let name = words[0].display();
        let output =
            (command(words).arg("-vV").output()).with_context(|| format!("cannot run {name}"))?;
        Self::parse(words, &String::from_utf8_lossy(&output.stdout))
            .with_context(|| format!("`{name} -vV` names no release of Rust and LLVM"))
    }

    fn parse(words: &[OsString], answer: &str) -> Option<Self> {
        let field = |name| answer.lines().find_map(|line| line.strip_prefix(name));
        let version = field("release: ")?;
        Some(Self {
            words: words.into(),
            minor: version.split('.').nth(1)?.parse().ok()?,
            release: field("LLVM version: ")?.split('.').next()?.parse().ok()?,
            host: field("host: ")?.into(),
            is_nightly: version.ends_with("-nightly") || version.ends_with("-dev"),
        })
    }

    pub fn plugin(&self) -> Result<PathBuf> {
        let (minor, release) = (self.minor, self.release);
        install::plugin(release).with_context(|| format!("rustc 1.{minor} uses LLVM {release}"))
    }

    /// Whether the user has unstable features in this crate without us.
    pub fn is_unstable_for(&self, name: Option<&OsStr>) -> bool {
        match env::var(BOOTSTRAP).unwrap_or_default().as_str() {
            "1" => true,
            "-1" => false,
            list => self.is_nightly || list.split(',').any(|it| Some(it.as_ref()) == name),
        }
    }

    /// Gives this one command unstable options, and its crate no unstable features. Returns false if the
    /// user has both already.
    pub fn allow_unstable_options(&self, command: &mut Command, name: Option<&OsStr>) -> bool {
        let is_stable = !self.is_unstable_for(name);
        if is_stable {
            command.env(BOOTSTRAP, name.unwrap_or("1".as_ref()));
            command.arg("-Zallow-features=");
        }
        is_stable
    }

    /// Compiles a tiny crate with counters. `None` if that fails, as it does without a profile runtime.
    pub fn try_out(&self, target: &OsStr) -> Result<Option<Mangling>> {
        let scratch = tempfile::tempdir()?;
        let source = scratch.path().join("probe.rs");
        fs::write(&source, "#![no_std] #[inline(never)] pub fn probed() {}")?;
        command(&self.words)
            .args(["--crate-type=lib", "--emit=llvm-ir", "-Cprofile-generate"])
            .args(["--target".as_ref(), target, source.as_ref()])
            .args(["--out-dir".as_ref(), scratch.path()])
            .output()?;
        let ir = fs::read(source.with_extension("ll")).ok();
        Ok(ir.map(|ir| match memmem::find(&ir, b"_ZN5probe6probed") {
            Some(_) => Mangling::Legacy,
            None => Mangling::V0,
        }))
    }
}

/// Runs the first word, with the others as its arguments.
pub fn command(words: &[OsString]) -> Command {
    let mut command = Command::new(&words[0]);
    command.args(&words[1..]);
    command
}
