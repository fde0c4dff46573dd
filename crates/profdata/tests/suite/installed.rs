//! Finds the tools that the tests compare with, and decides what a missing one means.

use std::env;
use std::io::Write;
use std::ops::RangeInclusive;
use std::os::unix::fs::symlink;
use std::path::PathBuf;
use std::process::Command;

use crate::support::{Outcome, Scratch};

/// The releases that `.ci/run` installs.
const CI_RELEASES: [u32; 3] = [16, 19, 22];

/// Like [`skip`], for an oracle that `.ci/run` installs: under CI, the test fails instead.
pub fn skip_outside_ci(missing: &str) {
    let is_ci = env::var_os("CI").is_some_and(|value| !value.is_empty());
    assert!(!is_ci, "no {missing}, which CI should have installed");
    skip(missing);
}

/// Writes past the test harness, which hides what a passing test prints.
pub fn skip(missing: &str) {
    let thread = std::thread::current();
    let line = format!(
        "SKIPPED {}: no {missing}\n",
        thread.name().unwrap_or("a test")
    );
    std::io::stderr().write_all(line.as_bytes()).unwrap();
}

/// An installed LLVM release.
pub struct Llvm {
    pub release: u32,
    bin: PathBuf,
}

impl Llvm {
    pub fn find(release: u32) -> Option<Self> {
        let configured = Command::new(format!("llvm-config-{release}"))
            .arg("--bindir")
            .output();
        let bin = PathBuf::from(match configured {
            Ok(output) => String::from_utf8(output.stdout).unwrap().trim().into(),
            Err(_) => format!("/usr/lib/llvm-{release}/bin"),
        });
        let missing = ["clang", "llvm-profdata", "llvm-cov"]
            .into_iter()
            .find(|tool| !bin.join(tool).exists());
        let Some(tool) = missing else {
            return Some(Self { release, bin });
        };
        let tool = format!("{tool}-{release}");
        if CI_RELEASES.contains(&release) {
            skip_outside_ci(&tool);
        } else {
            skip(&tool);
        }
        None
    }

    pub fn each(releases: RangeInclusive<u32>) -> impl Iterator<Item = Self> {
        releases.filter_map(Self::find)
    }

    pub fn tool(&self, name: &str) -> PathBuf {
        self.bin.join(name)
    }
}

#[test]
fn a_missing_oracle_fails_under_ci_and_skips_elsewhere() {
    // This `llvm-config` prints nothing, so the tools are sought in the scratch directory.
    let scratch = Scratch::new();
    symlink("/bin/true", scratch.path("llvm-config-22")).unwrap();
    let run = |ci: &str| {
        let mut test = scratch.command(
            env::current_exe().unwrap(),
            "--exact oracle::every_table_size",
        );
        Outcome::of(test.env("PATH", scratch.path("")).env("CI", ci))
    };
    let (outside, under_ci) = (run("").succeeds(), run("true"));
    assert!(outside.stderr.starts_with("SKIPPED ") && outside.stderr.contains("no clang-22"));
    assert_ne!(under_ci.status, Some(0));
    assert!((under_ci.text() + &under_ci.stderr).contains("no clang-22, which CI should have"));
}
