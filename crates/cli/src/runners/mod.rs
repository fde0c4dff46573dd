//! Test runners: has them name each test's counts, and tells them which tests to run again.
//!
//! | Module | Job |
//! |---|---|
//! | `wrapper` | The programs that `--per-test` puts on `PATH` |
//! | `ctest` | Names ctest's tests |
//! | `cargo`, `libtest` | Name those of `cargo test` and nextest |
//! | `roster` | The tests that the runners knew of |
//! | `filter` | A set of tests, as each runner spells it |

mod cargo;
mod ctest;
mod filter;
mod libtest;
mod roster;
mod wrapper;

use std::env;
use std::path::PathBuf;

use anyhow::Result;

use crate::data::Data;
use crate::environment::Toolchain;
pub use cargo::{Doctests, runner_variables};
pub use ctest::hook_at_link;
pub use filter::Format;
pub use roster::{announced, dependents, forget};
pub use wrapper::Wrapper;

/// The runtime takes the name of the test from this.
const TEST: &str = "INSTRLOWER_TEST";

/// Is set to [`directory`] by `--per-test`. The CMake scripts spell it too.
const PER_TEST: &str = "INSTRLOWER_PER_TEST";

fn directory(data: &Data) -> PathBuf {
    data.path("runners")
}

/// Whether this process is part of a command that records each test in `data`.
fn is_recording(data: &Data) -> bool {
    env::var_os(PER_TEST).is_some_and(|value| value == directory(data))
}

/// Whether this process is part of a test already, whose name must then stay.
fn is_in_test() -> bool {
    env::var_os(TEST).is_some_and(|name| !name.is_empty())
}

/// Writes the wrappers and scripts, and returns the variables that bring them in.
pub fn prepare(data: &Data) -> Result<Toolchain> {
    ctest::write_scripts(data)?;
    let wrappers = wrapper::install(data)?;
    let mut variables = cargo::replace_runner(data);
    variables.push((PER_TEST, directory(data).into()));
    Ok(Toolchain {
        variables,
        releases: Vec::new(),
        directory: Some(wrappers),
    })
}

/// Readies what earlier commands have built for a command that records each test.
pub fn start(data: &Data) -> Result<()> {
    roster::create(data)?;
    ctest::hook_known_builds(data);
    Ok(())
}
