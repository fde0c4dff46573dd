//! Rust: stands between Cargo and rustc, and gives each job a build of its own.
//!
//! Cargo's `build.build-dir` keeps what a job compiles in the data directory, apart from the ordinary
//! build. Cargo still links finished programs into `target`, where scripts and users look for them, and
//! the next ordinary build links its own back. Unlike another set of flags or a workspace wrapper, this
//! leaves symbols as they are, which a profile for PGO depends on.
//!
//! | Under `cargo/` | Holds |
//! |---|---|
//! | `JOB/` | Cargo's build directory for each workspace |
//! | `inputs/` | Links to the plugin, the runtime and the profile, and [the fallback's name](fallback) |
//! | `units/` | [What each crate was built from](units) |
//! | `doctests/` | The doctests' binaries, which rustdoc would delete |

mod cargo;
mod compiler;
mod doctests;
mod fallback;
mod invocation;
mod matching;
mod runner;
mod subcommand;
mod test_binary;
pub mod units;
mod wrapper;

use std::env;
use std::ffi::OsString;
use std::path::Path;

use anyhow::Result;

use crate::data::Data;
use crate::environment::Toolchain;
use crate::job::Job;
use crate::message;
use cargo::{BUILD_DIRECTORY, RUSTC_WRAPPER, RUSTDOC};
use compiler::Rustc;
pub use runner::{RUNNER, users_runner};
pub use subcommand::run_subcommand;
pub use test_binary::TestBinary;
use wrapper::Role;
pub use wrapper::Wrapper;

/// Why Cargo may not have built or run anything of ours, and what to do about it.
pub const WHY_NOTHING_WAS_BUILT: &str = "\
The command must have Cargo link a program, as test, run and build do, and check does not.
A program that Cargo built outside instrlower has no counters; build it in the same command.
If a script clears Cargo's environment, let it keep the variables that `instrlower env` prints.";

/// The first Rust whose Cargo has `build.build-dir`.
const HAS_BUILD_DIRECTORY: u32 = 91;

pub fn is_cargo(command: &[OsString]) -> bool {
    (command.first()).is_some_and(|program| Path::new(program).ends_with("cargo"))
}

/// Whether the working directory is in a Cargo package or workspace.
pub fn is_project() -> bool {
    let has_manifest = |directory: &Path| directory.join("Cargo.toml").is_file();
    env::current_dir().is_ok_and(|here| here.ancestors().any(has_manifest))
}

/// Whether Cargo has built anything under this data directory.
pub fn has_run(data: &Data) -> bool {
    data.path("cargo").is_dir()
}

/// Whether Cargo runs this path as a build script.
pub fn is_build_script(path: &Path) -> bool {
    (path.file_name()).is_some_and(|name| name.as_encoded_bytes().starts_with(b"build-script-"))
}

/// Whether Cargo has built this path as a procedural macro. Other shared libraries of a workspace have no
/// hash after their names.
pub fn is_macro(path: &Path) -> bool {
    let has_hash = (path.file_stem()).is_some_and(|stem| stem.as_encoded_bytes().contains(&b'-'));
    let is_library = path.extension().is_some_and(|it| it == "so");
    has_hash && is_library && path.parent().is_some_and(|it| it.ends_with("deps"))
}

/// Whether this process was started by a build script.
pub fn is_under_build_script() -> bool {
    ["CARGO_CFG_TARGET_ARCH", "OUT_DIR"]
        .iter()
        .all(|name| env::var_os(name).is_some())
}

/// Writes the wrappers, and returns the variables that name them. The wrappers find out for themselves
/// which rustc they are given, since a script may choose any toolchain.
pub fn prepare(data: &Data, job: Job, command: &[OsString]) -> Result<Toolchain> {
    let data = data.clone();
    let wrapper = Wrapper { job, data };
    wrapper.write_stamp()?;
    let variables = [
        RUSTC_WRAPPER.replace_with(wrapper.install(Role::Rustc)?),
        RUSTDOC.replace_with(wrapper.install(Role::Rustdoc)?),
        vec![(BUILD_DIRECTORY, wrapper.build_directory_template().into())],
    ];
    let mut toolchain = Toolchain {
        variables: variables.concat(),
        ..Toolchain::default()
    };
    // A build that asks whether there is a Cargo must get the true answer.
    if cargo::find().is_some() {
        wrapper.install(Role::Cargo)?;
        toolchain.directory = Some(wrapper.directory());
    }

    // If there is no rustc that runs, Cargo is the one to say so.
    if (is_cargo(command) || is_project())
        && let Ok(rustc) = Rustc::identify(&cargo::usual_rustc(command))
    {
        match rustc.plugin() {
            Err(error) if job.is_instrumented() && is_cargo(command) => return Err(error),
            // The command may be about the project's C.
            Err(error) if job.is_instrumented() => message::warning(error),
            _ => toolchain.releases.push(rustc.release),
        }
        if rustc.minor < HAS_BUILD_DIRECTORY {
            let directory = wrapper.build_directory();
            message::note(format_args!(
                "Cargo before 1.{HAS_BUILD_DIRECTORY} leaves this build's programs in {}, and not in target",
                directory.display()
            ));
            (toolchain.variables).push(("CARGO_TARGET_DIR", directory.into()));
        }
    }
    Ok(toolchain)
}
