//! The runner that the user has told Cargo to start this machine's programs with.

use std::cell::LazyCell;
use std::env;
use std::ffi::OsString;
use std::path::Path;

use anyhow::Result;
use cargo_platform::{Cfg, Platform};
use toml::de::{DeTable, DeValue};

use super::cargo::{self, Caller};
use super::compiler;

/// The target that has a runtime, and so can name tests, and Cargo's variable for its runner.
const TARGET: (&str, &str) = match cfg!(target_arch = "aarch64") {
    true => (
        "aarch64-unknown-linux-gnu",
        "CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUNNER",
    ),
    false => (
        "x86_64-unknown-linux-gnu",
        "CARGO_TARGET_X86_64_UNKNOWN_LINUX_GNU_RUNNER",
    ),
};
const TRIPLE: &str = TARGET.0;
pub const RUNNER: &str = TARGET.1;

/// The words that the Cargo that called this process would have put before a program. `variable` is the
/// user's value of [`RUNNER`].
pub fn users_runner(variable: Option<OsString>) -> Result<Vec<OsString>> {
    let caller = Caller::find();
    let variable = variable.map(|value| split(&value.to_string_lossy()));
    let configuration = LazyCell::new(|| configuration(&caller));
    let by_cfg = |table: &DeTable| {
        let targets = table.get("target")?.get_ref().as_table()?;
        targets.iter().find_map(|(key, target)| {
            let runner = target.get_ref().get("runner")?;
            let platform: Platform = key.get_ref().parse().ok()?;
            let is_cfg = matches!(platform, Platform::Cfg(_));
            (is_cfg && platform.matches(TRIPLE, &configuration)).then(|| words(runner.get_ref()))?
        })
    };
    let (mut runner, base) = (caller.look_up(variable, &|it| of_target(it, "runner")))
        .or_else(|| caller.look_up(None, &by_cfg))
        .unwrap_or_default();
    if let Some(program) = runner.first_mut().filter(|it| it.contains('/')) {
        *program = Path::new(&base).join(&*program).to_string_lossy().into();
    }
    Ok(runner.into_iter().map(OsString::from).collect())
}

/// What `cfg(...)` tests. As for Cargo, the user's flags have a say in it.
fn configuration(caller: &Caller) -> Vec<Cfg> {
    let variable = |name| env::var(name).ok().map(|value| split(&value));
    let of_build =
        |table: &DeTable| words(table.get("build")?.get_ref().get("rustflags")?.get_ref());
    let flags = (env::var("CARGO_ENCODED_RUSTFLAGS").ok())
        .map(|flags| flags.split_terminator('\x1f').map(String::from).collect())
        .or_else(|| variable("RUSTFLAGS"))
        .or_else(|| Some(caller.look_up(None, &|it| of_target(it, "rustflags"))?.0))
        .or_else(|| {
            Some(
                caller
                    .look_up(variable("CARGO_BUILD_RUSTFLAGS"), &of_build)?
                    .0,
            )
        });
    let mut rustc = compiler::command(&cargo::usual_rustc(&[]));
    rustc.args(["--print=cfg", "--target", TRIPLE]);
    let answer = rustc.args(flags.unwrap_or_default()).output();
    let answer = answer.map(|it| it.stdout).unwrap_or_default();
    (String::from_utf8_lossy(&answer).lines())
        .filter_map(|line| line.parse().ok())
        .collect()
}

fn of_target(table: &DeTable, key: &str) -> Option<Vec<String>> {
    let target = table.get("target")?.get_ref().get(TRIPLE)?;
    words(target.get_ref().get(key)?.get_ref())
}

/// Cargo takes a list of words as an array, or as one string.
fn words(value: &DeValue) -> Option<Vec<String>> {
    match value.as_array() {
        Some(array) => (array.iter().map(|it| Some(it.get_ref().as_str()?.into()))).collect(),
        None => value.as_str().map(split),
    }
}

fn split(text: &str) -> Vec<String> {
    text.split_whitespace().map(String::from).collect()
}
