//! Runs the user's command, and outlives it.

use std::env;
use std::ffi::OsString;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::{Command, ExitCode, ExitStatus};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use rustix::process::{Pid, Signal, kill_process};
use signal_hook::consts::{SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM};
use signal_hook::iterator::SignalsInfo;
use signal_hook::iterator::exfiltrator::WithRawSiginfo;

use crate::environment::Variables;
use crate::message;

const STOPPING: [i32; 4] = [SIGHUP, SIGINT, SIGQUIT, SIGTERM];

/// A command whose program exists.
pub struct Ready(Command);

impl Ready {
    pub fn new(words: &[OsString], variables: Variables) -> Result<Self> {
        let path = variables.iter().find(|(name, _)| *name == "PATH");
        let program = &words[0];
        let is_found = which::which_in(program, path.map(|it| &it.1), env::current_dir()?).is_ok();
        let cure = match program
            .as_encoded_bytes()
            .iter()
            .any(|byte| b" =".contains(byte))
        {
            true => "; for a line of the shell, put sh -c before it",
            false => "",
        };
        let cause = match Path::new(program).is_file() {
            true => "is not executable, or is not on PATH",
            false => "was not found",
        };
        ensure!(
            is_found,
            "the program `{}` {cause}{cure}",
            program.display()
        );
        let mut command = Command::new(program);
        command.args(&words[1..]).envs(variables);
        Ok(Self(command))
    }

    /// Returns the status as a shell would give it.
    pub fn run(mut self) -> Result<u8> {
        let status = run_to_end(&mut self.0)?;
        if !status.success() {
            message::note(format_args!("the command ended with {status}"));
        }
        Ok(code(status))
    }
}

/// The status as a shell would give it.
pub fn code(status: ExitStatus) -> u8 {
    let code = status.code().or(status.signal().map(|signal| 128 + signal));
    code.unwrap_or(1) as u8
}

/// Returns only if that fails.
pub fn replace_process(command: &mut Command) -> Result<ExitCode> {
    Err(command.exec()).with_context(|| cannot_run(command))
}

pub fn cannot_run(command: &Command) -> String {
    format!("cannot run {}", command.get_program().display())
}

/// A signal that would stop us goes to the child instead, so that there is still a report.
pub fn run_to_end(command: &mut Command) -> Result<ExitStatus> {
    let mut child = command.spawn().with_context(|| cannot_run(command))?;
    let mut signals = SignalsInfo::<WithRawSiginfo>::new(STOPPING.iter().chain(&[SIGCHLD]))?;
    loop {
        if let Some(status) = child.try_wait()? {
            // From here on, they stop us again.
            for signal in STOPPING {
                signal_hook::flag::register_conditional_default(signal, Arc::new(true.into()))?;
            }
            return Ok(status);
        }
        for received in signals.wait() {
            // One from the terminal has reached the child too.
            let is_from_a_process = received.si_code <= 0;
            if let Some(signal) = Signal::from_named_raw(received.si_signo)
                && is_from_a_process
                && signal != Signal::CHILD
            {
                let _ = kill_process(Pid::from_child(&child), signal);
            }
        }
    }
}
