//! Doctests, which rustdoc compiles itself, outside Cargo's wrapper.
//!
//! They need counters because the generic and inline functions that they call are compiled into them.

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use fs_err as fs;

use super::cargo::RUSTDOC;
use super::compiler::{self, BOOTSTRAP, Rustc};
use super::invocation::Invocation;
use super::units::{self, Unit};
use super::wrapper::{self, Role, Wrapper};
use crate::child::replace_process;
use crate::data::{self, Data, Note};
use crate::job::Job;
use crate::message;
use crate::runners::Doctests;
use crate::shell::joined;

/// The first Rust whose rustdoc has every option that is used here.
const OLDEST: u32 = 82;

pub fn directory(data: &Data) -> PathBuf {
    data.path("cargo/doctests")
}

pub fn run_rustdoc(wrapper: &Wrapper, arguments: &[OsString]) -> Result<ExitCode> {
    let rustdoc = [RUSTDOC.users_choice().unwrap_or("rustdoc".into())];
    let (mut command, invocation) = (compiler::command(&rustdoc), Invocation::new(arguments));
    let name = invocation.crate_name();
    let Some(name) = name.filter(|_| invocation.has("--test") && wrapper.job.is_instrumented())
    else {
        return replace_process(command.args(arguments));
    };
    let test = Doctests::new(&wrapper.data);
    let arguments = match &test {
        Some(test) => test.name(&mut command, arguments)?,
        None => arguments.into(),
    };
    let version = Rustc::identify(&rustdoc)?;
    if version.minor < OLDEST {
        test.map(Doctests::announce).transpose()?;
        message::warning(format_args!(
            "doctests are counted only from Rust 1.{OLDEST} on"
        ));
        return replace_process(command.args(arguments));
    }
    if wrapper.job == Job::Coverage {
        let data = &wrapper.data;
        units::include(data, invocation.dependencies().map(|it| Unit::of(data, it)))?;
    }
    if !version.is_unstable_for(Some(name)) {
        // This gives unstable features to no doctest, since none has the name of the crate that it tests.
        command.env(BOOTSTRAP, name);
    }
    let builder = wrapper.install(Role::Doctest)?;
    command.args([
        "-Zunstable-options".into(),
        joined("--test-builder-wrapper=", builder),
    ]);
    replace_process(command.args(arguments))
}

pub fn compile(
    wrapper: &Wrapper,
    programs: &[OsString],
    arguments: &[OsString],
) -> Result<ExitCode> {
    let (mut command, invocation) = (compiler::command(programs), Invocation::new(arguments));
    let rustc = Rustc::identify(&programs[programs.len() - 1..])?;
    (Doctests::new(&wrapper.data).map(Doctests::announce)).transpose()?;
    // Even without counters it needs this, since rustdoc passes on its own -Zunstable-options.
    let is_stable = rustc.allow_unstable_options(&mut command, invocation.crate_name());
    // A `no_run` doctest is only checked.
    let is_counted =
        !invocation.has("--emit") && wrapper.instrument(&mut command, &rustc, &invocation)?;
    if !is_counted || wrapper.job != Job::Coverage {
        return replace_process(command.args(arguments));
    }
    // rustc would put a doctest's own code at the wrong lines of the file that it is from.
    if is_stable {
        command.arg("-Zallow-features=coverage_attribute");
    }
    command.args([
        "-Zcrate-attr=feature(coverage_attribute)",
        "-Zcrate-attr=coverage(off)",
        // The crate may forbid what the first of those does.
        "--force-warn=unstable_features",
    ]);
    // The standard library's debug information would be most of each binary that is kept.
    if invocation.codegen_option("debuginfo").is_none() && !invocation.has("-g") {
        command.arg("-Cstrip=debuginfo");
    }
    let status = wrapper::run(
        command
            .args(arguments)
            .args(wrapper.last_flags(&invocation)),
    )?;
    if let Some(image) = invocation.image().filter(|it| it.is_file()) {
        let data = &wrapper.data;
        // rustdoc's path is random, and the order of a report's functions follows these names.
        let contents = fs::read(image)?;
        let copy = directory(data).join(data::digest(&contents));
        data.update(&copy, &contents, 0o755)?;
        data.note(Note::Binary, &copy)?;
    }
    Ok(status)
}
