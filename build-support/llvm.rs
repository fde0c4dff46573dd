//! Finds LLVM's headers, for the build scripts of the plugin and of the front end.

use std::env;
use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::process::Command;

pub const RELEASES: RangeInclusive<u32> = 16..=22;

pub struct Installation {
    pub headers: PathBuf,
    pub libraries: PathBuf,
}

/// Searches where `llvm-sys` does, so that both build against one installation.
pub fn installation(release: u32) -> Result<Installation, String> {
    let variable = format!("LLVM_SYS_{release}{}_PREFIX", u32::from(release >= 18));
    println!("cargo::rerun-if-env-changed={variable}");
    let directory = env::var_os(&variable).map(|prefix| PathBuf::from(prefix).join("bin"));
    ["llvm-config".into(), format!("llvm-config-{release}")]
        .into_iter()
        .find_map(|name| {
            let program = directory.clone().unwrap_or_default().join(name);
            let answer = Command::new(program)
                .args(["--version", "--includedir", "--libdir"])
                .output()
                .ok()?;
            let answer = String::from_utf8(answer.stdout).ok()?;
            let [version, headers, libraries] = answer.lines().collect::<Vec<_>>()[..] else {
                return None;
            };
            let (headers, libraries) = (PathBuf::from(headers), PathBuf::from(libraries));
            (version.starts_with(&format!("{release}.")) && headers.join("llvm").is_dir())
                .then_some(Installation { headers, libraries })
        })
        .ok_or_else(|| {
            format!(
                "LLVM {release} is missing: install its headers (llvm-{release}-dev on Debian), \
                 then put llvm-config-{release} on PATH or set {variable}"
            )
        })
}
