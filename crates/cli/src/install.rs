//! Finds the plugins and the runtime that are installed with this program.

use std::ops::RangeInclusive;
use std::path::PathBuf;

use anyhow::{Context, Result};

/// The LLVM releases for which a plugin can be built.
pub const RELEASES: RangeInclusive<u32> = 16..=22;

fn find(name: &str) -> Option<PathBuf> {
    let path = std::env::current_exe().ok()?.with_file_name(name);
    path.is_file().then_some(path)
}

/// The releases that have a plugin, newest first.
pub fn releases() -> Vec<u32> {
    let has_plugin = |&release: &u32| plugin(release).is_ok();
    RELEASES.rev().filter(has_plugin).collect()
}

/// The error says how to get it.
pub fn plugin(release: u32) -> Result<PathBuf> {
    find(&format!("libinstrlower-{release}.so")).with_context(|| {
        format!(
            "there is no plugin for LLVM {release}; build it with `scripts/build --llvm {release}`"
        )
    })
}

pub fn runtime() -> Result<PathBuf> {
    find("libinstrlower_rt.a").context("libinstrlower_rt.a is missing; run `scripts/build`")
}
