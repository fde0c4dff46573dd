//! Asks git about a work tree.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

/// The top of the work tree that `directory` is in.
pub fn top(directory: &Path) -> Result<PathBuf> {
    let top = run(directory, "rev-parse --show-toplevel", &[])?;
    Ok(OsStr::from_bytes(top.strip_suffix(b"\n").unwrap_or(&top)).into())
}

/// The hash of the commit that a user has named.
pub fn commit(top: &Path, name: &str) -> Result<String> {
    let wanted = format!("{name}^{{commit}}");
    let commit = run(
        top,
        "rev-parse --verify --end-of-options",
        &[wanted.as_ref()],
    )
    .with_context(|| format!("{name} is no commit here; a shallow clone must fetch it first"))?;
    Ok(String::from_utf8(commit)?.trim().to_owned())
}

/// The fields of what `-z` has git print.
pub fn names(listing: &[u8]) -> impl Iterator<Item = &OsStr> {
    (listing.split(|&byte| byte == 0))
        .filter(|it| !it.is_empty())
        .map(OsStr::from_bytes)
}

/// `options` are split at spaces, and `operands` are not.
pub fn run(directory: &Path, options: &str, operands: &[&OsStr]) -> Result<Vec<u8>> {
    let mut git = Command::new("git");
    git.current_dir(directory).env_remove("GIT_DIFF_OPTS");
    git.args(options.split(' ')).args(operands);
    let output = git.output().context("cannot run git")?;
    ensure!(
        output.status.success(),
        "git: {}",
        String::from_utf8_lossy(&output.stderr).trim()
    );
    Ok(output.stdout)
}
