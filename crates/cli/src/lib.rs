//! The program `instrlower`, which owns all policy: how to compile, where counts go and what is shown.
//!
//! | Step | Modules |
//! |---|---|
//! | The command line, and a module for each command | `args`, `cov`, `pgo`, `completions` |
//! | What a command's environment needs, and the compiler wrappers that it names | `environment`, `clang`, `rust`, `install` |
//! | Running it | `session`, `child` |
//! | Naming its tests, and choosing among them | `runners` |
//! | What the wrappers and the programs leave | `data`, `counts` |
//! | Reports, and questions about tests | `report`, `per_test` |
//! | What those know of source code | `source`, `function_name`, `git` |
//!
//! This library has no interface for other programs.

#![forbid(unsafe_code)]

mod args;
mod child;
mod clang;
mod completions;
mod counts;
mod cov;
mod data;
mod environment;
mod function_name;
mod git;
mod install;
mod job;
mod message;
mod output;
mod per_test;
mod pgo;
mod report;
mod runners;
mod rust;
mod session;
mod shell;
mod source;

use std::ffi::OsString;
use std::io::{self, ErrorKind};
use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;

use args::{Cli, Command, Pgo};
use clang::Language;

#[doc(hidden)]
pub fn main(arguments: Vec<OsString>) -> ExitCode {
    run(arguments).unwrap_or_else(|error| {
        let kind = error.downcast_ref().map(io::Error::kind);
        if kind != Some(ErrorKind::BrokenPipe) {
            message::error(error);
        }
        ExitCode::FAILURE
    })
}

fn run(arguments: Vec<OsString>) -> Result<ExitCode> {
    if let Some((wrapper, role)) = rust::Wrapper::of_this_process() {
        return wrapper.run(role, &arguments[1..]);
    }
    if let Some(wrapper) = runners::Wrapper::of_this_process() {
        return wrapper.run(&arguments[1..]);
    }
    // A compiler's arguments must reach it as they are, even `--help` and `--`.
    match arguments.get(1).and_then(|word| word.to_str()) {
        Some("cc") => return clang::compile_by_hand(Language::C, &arguments[2..]),
        Some("c++") => return clang::compile_by_hand(Language::Cxx, &arguments[2..]),
        Some("cargo") => return rust::run_subcommand(&arguments[2..]),
        _ => {}
    }
    match Cli::parse_from(arguments).command {
        Command::Cov(args) => cov::run(&args.options, &args.command.words, None),
        Command::Report(args) => report::run(&args).map(|()| ExitCode::SUCCESS),
        Command::Who(args) => per_test::who::run(&args).map(|()| ExitCode::SUCCESS),
        Command::Affected(args) => per_test::affected::run(&args).map(|()| ExitCode::SUCCESS),
        Command::Pgo(Pgo::Train(args)) => pgo::train(&args),
        Command::Pgo(Pgo::Use(args)) => pgo::optimise(&args),
        Command::Env(args) => cov::print_environment(&args),
        Command::Completions { shell } => completions::print(shell).map(|()| ExitCode::SUCCESS),
        Command::WrapClang(args) => args.wrapper.compile(&args.arguments),
        Command::Cc | Command::Cxx => unreachable!("they are taken before parsing"),
    }
}
