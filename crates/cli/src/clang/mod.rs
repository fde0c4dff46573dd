//! C and C++: chooses a clang, and stands in front of it.

mod compiler;
mod inputs;
mod invocation;
mod notes;
mod wrapper;

use std::env;
use std::ffi::OsString;
use std::process::ExitCode;

use anyhow::{Result, ensure};

use crate::data::Data;
use crate::environment::Toolchain;
use crate::job::Job;
use crate::{install, rust, shell};
use compiler::Compiler;
pub use compiler::Language;
pub use inputs::Inputs;
pub use invocation::is_probe;
pub use wrapper::Wrapper;

/// Tells `instrlower cc` where to note what it builds.
const DIRECTORY_VARIABLE: &str = "INSTRLOWER_DIR";

/// Writes a wrapper for each language, and returns the variables that name them.
pub fn prepare(data: &Data, job: Job) -> Result<Toolchain> {
    let mut releases = Vec::new();
    let mut variables = vec![(DIRECTORY_VARIABLE, data.root().into())];
    for language in [Language::C, Language::Cxx] {
        let compiler = match Compiler::choose(language) {
            // Such a project may well be built where there is no clang.
            Err(_) if rust::is_project() && !language.is_chosen_by_user() => continue,
            outcome => outcome?,
        };
        let wrapper = Wrapper::new(&compiler, job, Some(data));
        let inputs = match job {
            Job::Optimising => vec![data.profile()],
            _ => vec![install::plugin(compiler.release)?, install::runtime()?],
        };
        if language == Language::C && job.is_instrumented() {
            wrapper.try_out()?;
        }
        let name = language.wrapper_name();
        let script = data.write_wrapper(name, wrapper.command_line(language), &inputs)?;
        // Build systems split CC at spaces. The bare name is found on PATH.
        let value = if shell::is_plain(&script) {
            script.into()
        } else {
            ensure!(
                env::join_paths([&script]).is_ok(),
                "neither CC nor PATH can name a file in {}; give --dir a path that has no colon",
                data.root().display()
            );
            name.into()
        };
        variables.push((language.variable(), value));
        variables.push((language.wrapped_variable(), shell::join(&compiler.words)));
        releases.push(compiler.release);
    }
    Ok(Toolchain {
        variables,
        releases,
        directory: None,
    })
}

/// `instrlower cc` and `instrlower c++`.
pub fn compile_by_hand(language: Language, arguments: &[OsString]) -> Result<ExitCode> {
    let data = env::var_os(DIRECTORY_VARIABLE)
        .filter(|it| !it.is_empty())
        .map(Data::at);
    Wrapper::new(&Compiler::choose(language)?, Job::Coverage, data.as_ref()).compile(arguments)
}
