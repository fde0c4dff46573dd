//! `instrlower-profdata`: `merge` and `show`, with the command line of `llvm-profdata`.

#![forbid(unsafe_code)]

mod args;
mod inputs;
mod llvm_syntax;
mod merge;
mod output;
mod pipeline;
mod show;

use std::fmt::Display;
use std::io::{ErrorKind, Write};
use std::process::ExitCode;

use clap::{CommandFactory, Parser};

use args::{Cli, Command};

/// Prints a message. With standard error closed there is nobody left to tell.
fn report(level: &str, message: impl Display) {
    let _ = writeln!(std::io::stderr(), "{level}: {message:#}");
}

fn run() -> anyhow::Result<ExitCode> {
    let arguments = llvm_syntax::normalise(std::env::args_os(), &Cli::command())?;
    match Cli::try_parse_from(arguments) {
        Ok(Cli {
            command: Command::Merge(args),
        }) => merge::run(&args)?,
        Ok(Cli {
            command: Command::Show(args),
        }) => show::run(&args)?,
        Err(usage) => {
            usage.print()?;
            return Ok(ExitCode::from(u8::from(usage.use_stderr())));
        }
    }
    Ok(ExitCode::SUCCESS)
}

fn main() -> ExitCode {
    run().unwrap_or_else(|error| {
        let reader_left = error
            .downcast_ref::<std::io::Error>()
            .is_some_and(|error| error.kind() == ErrorKind::BrokenPipe);
        if !reader_left {
            report("error", error);
        }
        ExitCode::FAILURE
    })
}
