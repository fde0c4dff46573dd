//! `instrlower completions`.

use std::io::{self, Write};

use anyhow::Result;
use clap::{Command, CommandFactory};
use clap_complete::Shell;

use crate::args::Cli;

pub fn print(shell: Shell) -> Result<()> {
    // clap_complete would offer hidden subcommands too.
    let whole = Cli::command();
    let mut shown = Command::new("instrlower")
        .version(env!("CARGO_PKG_VERSION"))
        .args(whole.get_arguments())
        .subcommands(whole.get_subcommands().filter(|it| !it.is_hide_set()));
    // It panics if it cannot write, as to a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut shown, "instrlower", &mut script);
    Ok(io::stdout().write_all(&script)?)
}
