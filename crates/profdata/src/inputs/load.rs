//! Reads inputs on every core, and hands them over in order.

use std::collections::VecDeque;
use std::fs::{self, File, Metadata};
use std::path::Path;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, sync_channel};
use std::thread::{self, JoinHandle};
use std::{io, iter, panic};

use super::discover::{Input, is_standard_input};
use crate::store::{self, FileKind};
use crate::{Profile, ReadError, Reader};

/// More than this would only use up memory and file descriptors.
const MAX_THREADS: usize = 64;

/// What reading one input gave.
#[derive(Debug)]
#[non_exhaustive]
pub struct Loaded {
    /// The input that was read.
    pub input: Input,
    /// Its profiles, or why it is bad.
    pub profiles: Result<Vec<Profile>, ReadError>,
    /// The file's size in bytes or, for a stream, how much of it was read. The holes in a store's
    /// run file do not count.
    pub size: u64,
}

impl Reader {
    /// Like [`Reader::parse`], for a path. `-` is standard input.
    ///
    /// A store's run file gives one profile, with the help of the build file in the same directory.
    pub fn read_path(&self, path: impl AsRef<Path>) -> Result<Vec<Profile>, ReadError> {
        load(self, Input::new(path.as_ref()), &mut Vec::new()).profiles
    }

    /// Reads `inputs` on up to `threads` threads, where 0 means one for each core.
    ///
    /// The results come in the order of the inputs, so a merge is the same for any number of
    /// threads. Each thread has one file open and runs at most two inputs ahead, so memory does
    /// not grow with the number of inputs. If the iterator is dropped early, each thread stops
    /// after its current file.
    ///
    /// This call fails only if a thread cannot be started. With one thread, it starts none.
    pub fn read_all(
        self,
        inputs: Vec<Input>,
        threads: usize,
    ) -> io::Result<impl Iterator<Item = Loaded> + Send> {
        let wanted = match threads {
            0 => thread::available_parallelism().map_or(1, usize::from),
            _ => threads,
        };
        let threads = wanted.min(inputs.len()).min(MAX_THREADS);
        let reader = Arc::new(self);
        let loaded: Box<dyn Iterator<Item = Loaded> + Send> = if threads <= 1 {
            Box::new(load_in_sequence(reader, inputs))
        } else {
            Box::new(load_in_parallel(reader, inputs, threads)?)
        };
        Ok(loaded)
    }
}

fn load(reader: &Reader, input: Input, buffer: &mut Vec<u8>) -> Loaded {
    buffer.clear();
    let mut known_size = None;
    let mut read = || {
        if is_standard_input(&input.path) {
            return reader.read(io::stdin().lock(), None, buffer);
        }
        let metadata = fs::metadata(&input.path).ok().filter(Metadata::is_file);
        known_size = metadata
            .as_ref()
            .map(|file| match FileKind::of_name(&input.path) {
                Some(FileKind::Run) => store::stored_size(file),
                _ => file.len(),
            });
        let file = File::open(&input.path)?;
        match metadata {
            Some(metadata) => reader.read_file(file, &input.path, &metadata, buffer),
            None => reader.read(file, None, buffer),
        }
    };
    let profiles = read();
    Loaded {
        input,
        profiles,
        size: known_size.unwrap_or(buffer.len() as u64),
    }
}

fn load_in_sequence(reader: Arc<Reader>, inputs: Vec<Input>) -> impl Iterator<Item = Loaded> {
    let mut buffer = Vec::new();
    inputs
        .into_iter()
        .map(move |input| load(&reader, input, &mut buffer))
}

/// Deals the inputs out round-robin, and collects the results the same way.
fn load_in_parallel(
    reader: Arc<Reader>,
    inputs: Vec<Input>,
    threads: usize,
) -> io::Result<impl Iterator<Item = Loaded>> {
    let mut shares = vec![Vec::new(); threads];
    for (index, input) in inputs.into_iter().enumerate() {
        shares[index % threads].push(input);
    }
    let mut workers = shares
        .into_iter()
        .map(|share| Worker::spawn(reader.clone(), share))
        .collect::<io::Result<VecDeque<_>>>()?;
    Ok(iter::from_fn(move || {
        while let Some(worker) = workers.pop_front() {
            if let Ok(loaded) = worker.results.recv() {
                workers.push_back(worker);
                return Some(loaded);
            }
            // A worker that panicked must not pass for one that has finished its share.
            if let Err(cause) = worker.thread.join() {
                panic::resume_unwind(cause);
            }
        }
        None
    }))
}

struct Worker {
    results: Receiver<Loaded>,
    thread: JoinHandle<()>,
}

impl Worker {
    fn spawn(reader: Arc<Reader>, share: Vec<Input>) -> io::Result<Self> {
        let (sender, results) = sync_channel(1);
        let thread = thread::Builder::new().spawn(move || {
            for loaded in load_in_sequence(reader, share) {
                if sender.send(loaded).is_err() {
                    break;
                }
            }
        })?;
        Ok(Self { results, thread })
    }
}
