//! The cache of programs that a reader has met.
//!
//! Runs of a cached program share one [`FunctionTable`](crate::profile::FunctionTable). All that is
//! derived from a table, merge plans included, is stored in it and freed with it, so this cache
//! alone decides how long a program is remembered.

use std::any::Any;
use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard};

/// The most recent programs of each format are kept whatever their size.
const ALWAYS_KEPT: usize = 8;
/// Older ones are kept while that format's programs have at most this many functions in all.
const FUNCTIONS_KEPT: u64 = 250_000;

/// A program's table, with what one format needs to recognise the program again.
pub(crate) trait CachedProgram: Any + Send + Sync {
    /// The most programs of this format to keep, however small they are.
    const MOST_KEPT: usize = ALWAYS_KEPT;
}

#[derive(Default)]
pub(crate) struct ProgramCache(Mutex<Entries>);

impl ProgramCache {
    pub fn lock(&self) -> MutexGuard<'_, Entries> {
        self.0.lock().expect("no holder of this lock panics")
    }
}

/// An LRU list: the most recently used comes first.
#[derive(Default)]
pub(crate) struct Entries(VecDeque<Entry>);

struct Entry {
    /// The number of functions that the file states, which is both a first key and a size.
    functions: u64,
    program: Arc<dyn Any + Send + Sync>,
}

impl Entry {
    fn get<P: CachedProgram>(&self, functions: u64) -> Option<&P> {
        if self.functions != functions {
            return None;
        }
        self.program.downcast_ref()
    }
}

impl Entries {
    /// The most recent program that has this many functions and `matches`.
    pub fn find<P: CachedProgram>(
        &mut self,
        functions: u64,
        matches: impl Fn(&P) -> bool,
    ) -> Option<Arc<P>> {
        let position = self
            .0
            .iter()
            .position(|entry| entry.get(functions).is_some_and(&matches))?;
        let entry = self.0.remove(position)?;
        let program = entry.program.clone();
        self.0.push_front(entry);
        program.downcast().ok()
    }

    /// Adds a program, and evicts those of its format that no longer fit.
    pub fn insert<P: CachedProgram>(&mut self, functions: u64, program: Arc<P>) {
        self.0.push_front(Entry { functions, program });
        let (mut count, mut total_functions) = (0, 0);
        self.0.retain(|entry| {
            if !entry.program.is::<P>() {
                return true;
            }
            count += 1;
            total_functions += entry.functions;
            count <= ALWAYS_KEPT || (count <= P::MOST_KEPT && total_functions <= FUNCTIONS_KEPT)
        });
    }

    /// Like [`Entries::insert`], in place of that format's programs with as many functions.
    pub fn replace<P: CachedProgram>(&mut self, functions: u64, program: Arc<P>) {
        self.0.retain(|entry| entry.get::<P>(functions).is_none());
        self.insert(functions, program);
    }
}
