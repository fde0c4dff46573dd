//! Runs the user's command, and outlives it.

use std::env;
use std::ffi::OsString;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Child, Command, ExitStatus};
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
        let name = self.0.get_program().display().to_string();
        let mut child = (self.0.spawn()).with_context(|| format!("cannot run {name}"))?;
        let status = wait(&mut child)?;
        if !status.success() {
            message::note(format_args!("the command ended with {status}"));
        }
        let code = status.code().or(status.signal().map(|signal| 128 + signal));
        Ok(code.unwrap_or(1) as u8)
    }
}

/// A signal that would stop us goes to the child instead, so that there is still a report.
fn wait(child: &mut Child) -> Result<ExitStatus> {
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
                let _ = kill_process(Pid::from_child(child), signal);
            }
        }
    }
}
