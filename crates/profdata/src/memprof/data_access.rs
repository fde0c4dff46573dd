//! Data access profiles: how often a program's static data was used. They come from sampling, by
//! way of YAML, and travel with a heap profile.

use std::collections::BTreeSet;

use foldhash::{HashMap, HashSet};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Symbol {
    Named(Vec<u8>),
    /// A string literal has no stable name, so it goes by a hash of its content.
    Literal(u64),
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct SourceLocation {
    pub file: Vec<u8>,
    pub line: u32,
}

#[derive(Clone, Debug)]
pub(super) struct SampledSymbol {
    pub symbol: Symbol,
    pub access_count: u64,
    pub locations: Vec<SourceLocation>,
}

#[derive(Clone, Debug, Default)]
pub(super) struct DataAccessProfile {
    sampled: Vec<SampledSymbol>,
    indexes: HashMap<Symbol, usize>,
    /// Each location in `sampled`, with the index of its symbol.
    known_locations: HashSet<(usize, SourceLocation)>,
    /// Symbols that the program has, and that were never sampled.
    pub cold_names: BTreeSet<Vec<u8>>,
    pub cold_literals: BTreeSet<u64>,
}

impl DataAccessProfile {
    pub fn is_empty(&self) -> bool {
        self.sampled.is_empty() && self.cold_names.is_empty() && self.cold_literals.is_empty()
    }

    /// Each symbol once, in order of arrival.
    pub fn sampled(&self) -> &[SampledSymbol] {
        &self.sampled
    }

    /// The counts of one symbol add up, and it gets each location once.
    pub fn add_samples(&mut self, added: SampledSymbol) {
        let index = *self
            .indexes
            .entry(added.symbol)
            .or_insert_with_key(|symbol| {
                self.sampled.push(SampledSymbol {
                    symbol: symbol.clone(),
                    access_count: 0,
                    locations: Vec::new(),
                });
                self.sampled.len() - 1
            });
        let sum = &mut self.sampled[index];
        sum.access_count = sum.access_count.saturating_add(added.access_count);
        for location in added.locations {
            if self.known_locations.insert((index, location.clone())) {
                sum.locations.push(location);
            }
        }
    }

    pub fn add(&mut self, other: &Self) {
        for sampled in &other.sampled {
            self.add_samples(sampled.clone());
        }
        self.cold_names.extend(other.cold_names.iter().cloned());
        self.cold_literals.extend(&other.cold_literals);
    }
}
