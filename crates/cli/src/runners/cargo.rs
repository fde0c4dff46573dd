//! Names the tests of `cargo test` and nextest, as the runner that both start each binary with.

use std::env;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::Path;
use std::process::{Command, ExitCode};

use anyhow::{Context, Result};

use super::libtest::{self, Request};
use super::roster::{self, Entry, Kind};
use super::wrapper::Role;
use super::{TEST, is_in_test, is_recording};
use crate::child::replace_process;
use crate::data::Data;
use crate::environment::Variables;
use crate::message;
use crate::rust::{self, TestBinary};

/// Holds the user's value of Cargo's variable while that names our runner.
const SAVED: &str = "INSTRLOWER_RUNNER";

fn is_ours(runner: &OsStr) -> bool {
    Path::new(runner).ends_with(Role::Runner.file_name())
}

pub fn replace_runner(data: &Data) -> Variables {
    // Cargo splits the value at spaces. The bare name is found on PATH.
    let path = Role::Runner.path(data);
    let ours = match path.to_str() {
        Some(path) if !path.contains(char::is_whitespace) => path,
        _ => Role::Runner.file_name(),
    };
    let users = env::var_os(rust::RUNNER).filter(|value| !is_ours(value));
    let saved = users.map(|value| (SAVED, value));
    Vec::from_iter(saved.into_iter().chain([(rust::RUNNER, ours.into())]))
}

/// What takes our place back from a script that has named a runner itself.
pub fn runner_variables(data: &Data) -> Variables {
    match is_recording(data) {
        true => replace_runner(data),
        false => Variables::new(),
    }
}

fn users_runner() -> Result<Vec<OsString>> {
    rust::users_runner(env::var_os(SAVED))
}

/// A binary, after the runner that the user has for it.
pub struct Program(Vec<OsString>);

impl Program {
    pub fn command(&self) -> Command {
        let mut command = Command::new(&self.0[0]);
        command.args(&self.0[1..]);
        command
    }

    fn run_as(&self, data: &Data, test: Entry, arguments: &[OsString]) -> Result<ExitCode> {
        let name = OsString::from_vec(test.name());
        roster::add(data, [test])?;
        replace_process(self.command().args(arguments).env(TEST, name))
    }
}

pub fn run_binary(data: &Data, words: &[OsString]) -> Result<ExitCode> {
    let (path, arguments) =
        (words.split_first()).context("the first argument must name a program")?;
    let program = Program([users_runner()?, vec![path.clone()]].concat());
    let unchanged = || replace_process(program.command().args(arguments));
    // What `cargo run` starts is no test binary.
    let binary =
        TestBinary::at(data, path.as_ref()).filter(|_| is_recording(data) && !is_in_test());
    let Some(TestBinary { id, has_libtest }) = binary else {
        return unchanged();
    };
    let whole = Entry::new(Kind::Binary, &*id, "");
    if env::var_os("NEXTEST").is_some() {
        match arguments {
            [exact, name, flag, ..] if exact == "--exact" && flag == "--nocapture" => {
                let test = Entry::new(Kind::Rust, id, name.as_bytes());
                let name = OsString::from_vec(test.name());
                return replace_process(program.command().args(arguments).env(TEST, name));
            }
            // nextest lists each binary twice, the second time with --ignored.
            [list, _, _] if list == "--list" => {
                // If this fails, so does nextest's own listing, and nextest says why.
                if let Ok(tests) = libtest::Listing::of(&program) {
                    roster::add(data, tests.entries(&id))?;
                }
                return unchanged();
            }
            _ => {}
        }
    }
    match Request::parse(arguments) {
        Request::Question => unchanged(),
        _ if !has_libtest => program.run_as(data, whole, arguments),
        Request::Unknown(option) => {
            message::note(format_args!(
                "with {option}, the tests of {id} run in one process, and count as one test"
            ));
            program.run_as(data, whole, arguments)
        }
        Request::Run(options) => {
            let tests = libtest::Listing::of(&program)
                .with_context(|| format!("cannot list the tests of {}", path.display()))?;
            roster::add(data, tests.entries(&id))?;
            libtest::run(&program, &id, &tests, &options)
        }
    }
}

/// The doctests of the package that Cargo has called rustdoc for, which together are one test.
pub struct Doctests<'a> {
    data: &'a Data,
    test: Entry,
}

impl<'a> Doctests<'a> {
    /// `None` unless each test is being recorded.
    pub fn new(data: &'a Data) -> Option<Self> {
        let package = env::var("CARGO_PKG_NAME").ok()?;
        let test = Entry::new(Kind::Doctests, package, "");
        is_recording(data).then_some(Self { data, test })
    }

    /// Names all that `rustdoc` runs, and returns its arguments with the user's runner in place of
    /// ours. Called by rustdoc, ours could not find out what Cargo was told.
    pub fn name(&self, rustdoc: &mut Command, arguments: &[OsString]) -> Result<Vec<OsString>> {
        const OPTION: &str = "--test-runtool";
        if !is_in_test() {
            rustdoc.env(TEST, OsString::from_vec(self.test.name()));
        }
        let mut arguments = arguments.to_vec();
        let names_ours = |pair: &[OsString]| pair[0] == OPTION && is_ours(&pair[1]);
        if let Some(start) = arguments.windows(2).position(names_ours) {
            let options = [OPTION]
                .into_iter()
                .chain(["--test-runtool-arg"].into_iter().cycle());
            let users = (options.zip(users_runner()?)).flat_map(|(it, word)| [it.into(), word]);
            arguments.splice(start..start + 2, users);
        }
        Ok(arguments)
    }

    /// For when one of them is compiled. Cargo also calls rustdoc for packages that have none.
    pub fn announce(self) -> Result<()> {
        // Under any other name, they are part of an outer test.
        let name = env::var_os(TEST).unwrap_or_default();
        match is_in_test() && name.as_bytes() != self.test.name() {
            true => Ok(()),
            false => roster::add(self.data, [self.test]),
        }
    }
}
