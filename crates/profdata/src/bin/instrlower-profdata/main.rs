//! `instrlower-profdata`: `merge`, `show` and `overlap`, with the command line of `llvm-profdata`.

#![deny(unsafe_code)]

mod allocator;
mod args;
mod gather;
mod inputs;
mod list_file;
mod llvm_syntax;
mod merge;
mod name_filter;
mod output;
mod overlap;
mod remapping;
mod report;
mod show;
mod unsupported;

use std::io::ErrorKind;
use std::process::ExitCode;

use clap::{CommandFactory, Parser};

use args::{Cli, Command};
use report::report;

fn run() -> anyhow::Result<ExitCode> {
    let arguments = llvm_syntax::normalise(std::env::args_os(), &Cli::command())?;
    match Cli::try_parse_from(arguments) {
        Ok(Cli { command }) => match command {
            Command::Merge(args) => merge::run(&args)?,
            Command::Show(args) => show::run(&args)?,
            Command::Overlap(args) => overlap::run(&args)?,
        },
        Err(usage) => {
            usage.print()?;
            return Ok(ExitCode::from(u8::from(usage.use_stderr())));
        }
    }
    Ok(ExitCode::SUCCESS)
}

fn main() -> ExitCode {
    run().unwrap_or_else(|error| {
        let is_broken_pipe = error
            .downcast_ref::<std::io::Error>()
            .is_some_and(|error| error.kind() == ErrorKind::BrokenPipe);
        if !is_broken_pipe {
            report("error", error);
        }
        ExitCode::FAILURE
    })
}
