//! Reads inputs on every core, and hands them over in order.
//!
//! Order makes the output the same for any number of threads. Each thread has one file open and
//! runs at most two inputs ahead, so memory does not grow with the number of inputs.

use std::sync::mpsc::sync_channel;
use std::thread;

use anyhow::{Context, Result};
use instrlower_profdata::Reader;

use crate::inputs::{Input, Loaded, load};

/// More than this would only use up memory and file descriptors.
const MAX_THREADS: usize = 64;

/// Calls `consume` with each input in turn, until it fails. No `threads` means one for each core.
pub fn for_each_loaded(
    inputs: &[Input],
    threads: usize,
    mut consume: impl FnMut(&Input, Loaded) -> Result<()>,
) -> Result<()> {
    let cores = || thread::available_parallelism().map_or(1, usize::from);
    let threads = if threads == 0 { cores() } else { threads }
        .min(inputs.len())
        .min(MAX_THREADS);
    let reader = &Reader::default();
    if threads <= 1 {
        if inputs.len() == 1 {
            make_allocator_reuse_memory();
        }
        let mut buffer = Vec::new();
        return inputs
            .iter()
            .try_for_each(|input| consume(input, load(&input.path, reader, &mut buffer)));
    }
    thread::scope(|scope| {
        let start = |first: usize| {
            let (sender, receiver) = sync_channel(1);
            let work = move || {
                let mut buffer = Vec::new();
                let mut share = inputs[first..].iter().step_by(threads);
                share.try_for_each(|input| sender.send(load(&input.path, reader, &mut buffer)).ok())
            };
            thread::Builder::new()
                .spawn_scoped(scope, work)
                .map(|_| receiver)
        };
        let receivers = (0..threads)
            .map(start)
            .collect::<Result<Vec<_>, _>>()
            .context("cannot start a thread; try -j 1")?;
        let mut turns = inputs.iter().zip(receivers.iter().cycle());
        turns.try_for_each(|(input, receiver)| consume(input, receiver.recv()?))
    })
}

/// Page faults are half the cost of a small merge. glibc's allocator hands freed memory straight
/// back to the kernel, to be faulted in again, unless it has seen a larger block freed. A long
/// merge is better off with the lower peak.
fn make_allocator_reuse_memory() {
    drop(std::hint::black_box(Vec::<u8>::with_capacity(16 << 20)));
}
