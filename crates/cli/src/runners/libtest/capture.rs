//! Runs a process and collects what it prints, without waiting for any process that it leaves behind.

use std::io::{self, Read};
use std::process::{Command, ExitStatus};
use std::thread;

use anyhow::{Context, Result};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::{ioctl_fionread, retry_on_intr};

use crate::child;

const TICK: Timespec = Timespec {
    tv_sec: 0,
    tv_nsec: 50_000_000,
};

/// Collects standard output, and if `with_errors` standard error too. `watch` is shown all of it so far
/// whenever there is more, and after each tick in which there is not.
pub fn run(
    mut command: Command,
    with_errors: bool,
    mut watch: impl FnMut(&[u8]),
) -> Result<(ExitStatus, Vec<u8>)> {
    let (mut pipe, writer) = io::pipe()?;
    if with_errors {
        command.stderr(writer.try_clone()?);
    }
    let process = command.stdout(writer).spawn();
    let mut process = process.with_context(|| child::cannot_run(&command))?;
    // It has our copy of the pipe's other end.
    drop(command);
    let mut bytes = Vec::new();
    loop {
        let status = process.try_wait()?;
        let mut wanted = [PollFd::new(&pipe, PollFlags::IN)];
        let is_ready = status.is_none() && retry_on_intr(|| poll(&mut wanted, Some(&TICK)))? > 0;
        let count = (&pipe)
            .take(ioctl_fionread(&pipe)?)
            .read_to_end(&mut bytes)?;
        if let Some(status) = status {
            // What it has left behind may go on printing, and must neither block nor get a SIGPIPE.
            thread::spawn(move || io::copy(&mut pipe, &mut io::sink()));
            return Ok((status, bytes));
        }
        if is_ready && count == 0 {
            return Ok((process.wait()?, bytes));
        }
        watch(&bytes);
    }
}
