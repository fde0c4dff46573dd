//! Keeps a fair, repeatable sample of temporal traces.
//!
//! This is reservoir sampling by random keys: each trace ever seen draws an exponentially
//! distributed key, and the smallest stay. An input that is itself a sample, k traces of n, gets
//! the k smallest of n keys, in O(k) time, so merging in stages is as fair as merging at once.

use std::collections::BTreeMap;

use crate::Trace;

const SEED: u64 = 0;

pub(super) struct Reservoir {
    capacity: usize,
    max_length: usize,
    random: fastrand::Rng,
    /// By key, then by order of arrival. Keys are positive, so their bits sort as they do.
    kept: BTreeMap<(u64, usize), Trace>,
    arrivals: usize,
    seen: u64,
}

impl Reservoir {
    pub fn new(capacity: usize, max_length: usize) -> Self {
        let random = fastrand::Rng::with_seed(SEED);
        Self {
            capacity,
            max_length,
            random,
            kept: BTreeMap::new(),
            arrivals: 0,
            seen: 0,
        }
    }

    /// Adds `traces`, a sample of `seen`. A `weight` replaces their own.
    pub fn add(&mut self, traces: &[Trace], seen: u64, weight: Option<u64>) {
        let usable =
            |(_, trace): &(usize, &Trace)| !trace.functions.is_empty() && self.max_length > 0;
        let mut numbered: Vec<_> = (self.arrivals..).zip(traces).filter(usable).collect();
        if numbered.is_empty() {
            return;
        }
        self.arrivals += traces.len();
        let seen = seen.max(numbered.len() as u64);
        self.seen = self.seen.saturating_add(seen);
        self.random.shuffle(&mut numbered);
        let mut key = 0.0;
        for (drawn, (arrival, trace)) in (0..).zip(numbered) {
            // The gap to the next order statistic of `seen` exponential variables.
            key += -(1.0 - self.random.f64()).ln() / (seen - drawn) as f64;
            let functions = trace
                .functions
                .iter()
                .copied()
                .take(self.max_length)
                .collect();
            self.kept.insert(
                (key.to_bits(), arrival),
                Trace {
                    weight: weight.unwrap_or(trace.weight),
                    functions,
                },
            );
            if self.kept.len() > self.capacity {
                self.kept.pop_last();
            }
        }
    }

    /// The sample in order of arrival, and the number of traces that it stands for.
    pub fn finish(self) -> (Vec<Trace>, u64) {
        let mut kept: Vec<_> = self.kept.into_iter().collect();
        kept.sort_unstable_by_key(|&((_, arrival), _)| arrival);
        (
            kept.into_iter().map(|(_, trace)| trace).collect(),
            self.seen,
        )
    }
}
