//! Does what the `main` of a Rust test binary does, but gives each test a process of its own.
//!
//! libtest runs tests on threads, and nothing tells which test a further thread works for.

mod capture;
mod listing;
mod options;
mod printer;
mod process;

use std::process::ExitCode;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc;
use std::thread;

use anyhow::Result;

use super::cargo::Program;
pub use listing::Listing;
use options::Options;
pub use options::Request;
use printer::Printer;
use process::Test;

/// libtest's status when a test has failed.
const FAILED: u8 = 101;

/// `id` is the binary's, and `all` are its tests.
pub fn run(program: &Program, id: &str, all: &Listing, options: &Options) -> Result<ExitCode> {
    let chosen = Vec::from_iter(all.tests().filter(|&(name, it)| options.selects(name, it)));
    let mut printer = Printer::start(options, chosen.len(), all.tests().count() - chosen.len())?;
    let next = AtomicUsize::new(0);
    thread::scope(|scope| {
        let (sender, events) = mpsc::channel();
        for _ in 0..options.threads().min(chosen.len()) {
            let (sender, chosen, next) = (sender.clone(), &chosen, &next);
            scope.spawn(move || {
                while let Some(&(name, is_marked)) =
                    chosen.get(next.fetch_add(1, Ordering::Relaxed))
                {
                    let test = Test {
                        id,
                        name,
                        is_ignored: is_marked && !options.runs_ignored(),
                    };
                    let outcome = test.run(program, options, |event| drop(sender.send(Ok(event))));
                    // Nobody listens after an error.
                    if sender.send(outcome).is_err() {
                        break;
                    }
                }
            });
        }
        drop(sender);
        (events.into_iter()).try_for_each(|event| anyhow::Ok(printer.show(event?)?))
    })?;
    Ok(match printer.finish()? {
        true => ExitCode::SUCCESS,
        false => FAILED.into(),
    })
}
