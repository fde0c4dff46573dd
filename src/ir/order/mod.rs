//! Which updates must stay in order, so that a death between two of them wraps no count.
//!
//! `llvm-cov` derives counts such as `else = entry - then`. Here `entry` *raises* the count and
//! `then` *lowers* it. Swapping two neighbouring updates makes one new state, in which only the
//! second has happened. A count is then below both its old and its final value only if the first
//! raises it and the second lowers it. So that pair must keep its order, and any other may swap.
//!
//! No order suits every compiler's expressions, so they are read from the module's coverage mapping.
//! Without one, as under IR PGO, all counters are free.

mod mapping;

use std::collections::HashMap;

use fixedbitset::FixedBitSet;

use crate::llvm::{Module, Pointer, ValueExt, Variable};

/// The fields of a `__covrec_` variable that we read.
const NAME_HASH_FIELD: u32 = 0;
const MAPPING_FIELD: u32 = 4;

/// The work grows with the square of a function's counters. With more, all updates keep their order.
const MOST_COUNTERS: usize = 512;

/// An update is not moved past more than this many others that are not free.
const FARTHEST_MOVE: usize = 256;

index_vec::define_index_type! {
    /// A counter array, and so a source function. No count depends on two of them.
    pub struct ArrayIndex = u32;
}

/// A counter that is not free: it is a term of some count that has a subtraction.
#[derive(Clone, Copy, PartialEq)]
pub struct Term {
    /// `None` if the counter is chosen at run time.
    pub array: Option<ArrayIndex>,
    index: usize,
    pub raises: bool,
    pub lowers: bool,
}

#[derive(Default)]
pub struct Order {
    /// By name, since the optimiser may erase an array.
    indices: HashMap<Vec<u8>, ArrayIndex>,
    /// `None` where all updates keep their order.
    arrays: index_vec::IndexVec<ArrayIndex, Option<Subtractions>>,
}

impl Order {
    /// Takes each counter array with the hash of its function's name, and its length.
    pub fn read(module: &Module, arrays: impl Iterator<Item = (Variable, u64, usize)>) -> Self {
        let mut records: HashMap<u64, Vec<Variable>> = HashMap::new();
        for record in module.variables() {
            if record.name_starts_with("__covrec_")
                && let Some(name_hash) = record.integer_field(NAME_HASH_FIELD)
            {
                records.entry(name_hash).or_default().push(record);
            }
        }
        let mut order = Self::default();
        for (array, name_hash, length) in arrays {
            if let Some(records) = records.get(&name_hash) {
                let mappings = records.iter().map(|r| r.string_field(MAPPING_FIELD));
                order.insert(array, Subtractions::of(mappings, length));
            }
        }
        order
    }

    /// From now on, all updates of this array keep their order.
    pub fn fix(&mut self, array: Variable) {
        self.insert(array, None);
    }

    fn insert(&mut self, array: Variable, subtractions: Option<Subtractions>) {
        let index = self.arrays.push(subtractions);
        self.indices.insert(array.name(), index);
    }

    /// `None` if the counter is free.
    pub fn term(&self, module: &Module, counter: Pointer) -> Option<Term> {
        if self.arrays.is_empty() {
            return None;
        }
        let (array, index) = match module.variable_at(counter) {
            Some((array, offset)) => (
                Some(*self.indices.get(&array.name())?),
                offset as usize / size_of::<u64>(),
            ),
            None => (None, 0),
        };
        let (raises, lowers) = match array.and_then(|array| self.arrays[array].as_ref()) {
            Some(known) => (known.raising[index], !known.after[index].is_clear()),
            None => (true, true),
        };
        (raises || lowers).then_some(Term {
            array,
            index,
            raises,
            lowers,
        })
    }

    /// Whether `first` raises a count that `second` lowers.
    pub fn must_precede(&self, first: Term, second: Term) -> bool {
        let (Some(array), Some(other)) = (first.array, second.array) else {
            return true;
        };
        array == other
            && match &self.arrays[array] {
                Some(known) => known.after[second.index][first.index],
                None => first.index != second.index,
            }
    }

    /// Whether an update may move up, past these earlier ones.
    pub fn may_hoist(&self, term: Option<Term>, past: &[Term]) -> bool {
        term.is_none_or(|term| none_of(past, |earlier| self.must_precede(earlier, term)))
    }

    /// Whether an update may move down, past these later ones.
    pub fn may_sink(&self, term: Option<Term>, past: &[Term]) -> bool {
        term.is_none_or(|term| none_of(past, |later| self.must_precede(term, later)))
    }
}

fn none_of(terms: &[Term], is_in_the_way: impl Fn(Term) -> bool) -> bool {
    terms.len() <= FARTHEST_MOVE && !terms.iter().copied().any(is_in_the_way)
}

/// What one function's derived counts ask of its counters.
struct Subtractions {
    /// The counters that raise a count which another lowers.
    raising: FixedBitSet,
    /// For each counter, those that raise a count which it lowers.
    after: Vec<FixedBitSet>,
}

impl Subtractions {
    /// `None` if the function is too large, or a mapping cannot be read.
    fn of(mappings: impl Iterator<Item = Option<Vec<u8>>>, counters: usize) -> Option<Self> {
        if counters > MOST_COUNTERS {
            return None;
        }
        let none = FixedBitSet::with_capacity(counters);
        let (mut raising, mut after) = (none.clone(), vec![none.clone(); counters]);
        for mapping in mappings {
            for terms in mapping::counts(&mapping?)? {
                // A counter whose code the front end dropped may lie beyond the array.
                let with_sign = |sign| {
                    let terms = terms.range(..counters);
                    terms.filter_map(move |(&index, by)| (by.signum() == sign).then_some(index))
                };
                let mut positive = none.clone();
                positive.extend(with_sign(1));
                for negative in with_sign(-1) {
                    after[negative].union_with(&positive);
                    raising.union_with(&positive);
                }
            }
        }
        Some(Self { raising, after })
    }
}

#[cfg(test)]
mod tests;
