//! The program `cargo-instrlower`. It only becomes the `instrlower` beside it.

use std::env;
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitCode};

fn main() -> ExitCode {
    let program = (env::current_exe().unwrap_or_default()).with_file_name("instrlower");
    // Cargo passes the subcommand's name first.
    let mut arguments = env::args_os().skip(1).peekable();
    arguments.next_if(|word| word == "instrlower");
    let error = Command::new(&program).arg("cargo").args(arguments).exec();
    eprintln!(
        "instrlower: error: cannot run {}: {error}",
        program.display()
    );
    ExitCode::FAILURE
}
