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

use std::collections::{HashMap, HashSet};

use index_vec::{IndexVec, define_index_type};

use crate::llvm::{Module, Pointer, ValueExt, Variable};

/// The fields of a `__covrec_` variable that we read.
const NAME_HASH_FIELD: u32 = 0;
const MAPPING_FIELD: u32 = 4;

/// An update is not moved past more than this many others that are not free.
const FARTHEST_MOVE: usize = 256;

define_index_type! {
    /// A counter array, and so a source function. No count depends on two of them.
    pub struct ArrayIndex = u32;
}

define_index_type! {
    /// One of a function's derived counts that has a subtraction.
    struct Difference = u32;
}

/// A counter that is not free, because it raises or lowers some difference.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Term {
    /// `None` if the counter is chosen at run time.
    pub array: Option<ArrayIndex>,
    index: usize,
}

/// The differences that one counter is a term of, in ascending order.
#[derive(Clone, Default)]
struct Effects {
    raises: Vec<Difference>,
    lowers: Vec<Difference>,
}

#[derive(Default)]
pub struct Order {
    /// By name, since the optimiser may erase an array.
    indices: HashMap<Vec<u8>, ArrayIndex>,
    /// Where they are not known, all updates keep their order.
    arrays: IndexVec<ArrayIndex, Option<Subtractions>>,
    /// Whether a count can be -1 even in the source's order. rustc's can, and clang's cannot.
    has_debts: bool,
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
        let mut order = Self {
            has_debts: module.is_made_by("rustc"),
            ..Self::default()
        };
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
        let term = Term { array, index };
        let is_free = (self.effects(term))
            .is_some_and(|effects| effects.raises.is_empty() && effects.lowers.is_empty());
        (!is_free).then_some(term)
    }

    fn effects(&self, term: Term) -> Option<&Effects> {
        self.arrays[term.array?].as_ref()?.effects.get(term.index)
    }

    /// Whether `first` raises a count that `second` lowers.
    pub fn must_precede(&self, first: Term, second: Term) -> bool {
        let (Some(array), Some(other)) = (first.array, second.array) else {
            return true;
        };
        array == other
            && match (self.effects(first), self.effects(second)) {
                (Some(first), Some(second)) => overlap(&first.raises, &second.lowers),
                _ => first.index != second.index,
            }
    }

    /// Whether a count that `pending` updates would raise may be negative until they are made, once
    /// those of `made` are. `made` are among `pending`, and each has its step.
    pub fn may_be_in_debt(&self, made: &[(Term, i64)], pending: &HashSet<Term>) -> bool {
        if !self.has_debts {
            return false;
        }
        let mut gains: HashMap<_, i64> = HashMap::new();
        for &(term, step) in made {
            let Some(Effects { raises, lowers }) = self.effects(term) else {
                return true;
            };
            for (differences, gain) in [(raises, step), (lowers, -step)] {
                for &difference in differences {
                    *gains.entry((term.array, difference)).or_default() += gain;
                }
            }
        }
        pending.iter().any(|&term| {
            let Some(known) = term.array.and_then(|array| self.arrays[array].as_ref()) else {
                return true;
            };
            known.effects[term.index].raises.iter().any(|&difference| {
                let mut lowering = known.lowered_by[difference].iter();
                let may_owe = lowering.any(|&index| !pending.contains(&Term { index, ..term }));
                gains.get(&(term.array, difference)).unwrap_or(&0) < &i64::from(may_owe)
            })
        })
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

fn overlap(first: &[Difference], second: &[Difference]) -> bool {
    if first.len() > second.len() {
        return overlap(second, first);
    }
    first.iter().any(|one| second.binary_search(one).is_ok())
}

/// One function's differences.
struct Subtractions {
    /// Of each counter.
    effects: Vec<Effects>,
    lowered_by: IndexVec<Difference, Vec<usize>>,
}

impl Subtractions {
    /// `None` if a mapping cannot be read.
    fn of(mappings: impl Iterator<Item = Option<Vec<u8>>>, counters: usize) -> Option<Self> {
        let mut effects = vec![Effects::default(); counters];
        let mut lowered_by = IndexVec::new();
        for mapping in mappings {
            for terms in mapping::counts(&mapping?)? {
                // A counter whose code the front end dropped may lie beyond the array.
                let with_sign = |sign| {
                    let terms = terms.range(..counters);
                    terms.filter_map(move |(&index, by)| (by.signum() == sign).then_some(index))
                };
                if with_sign(-1).next().is_some() {
                    let difference = lowered_by.push(with_sign(-1).collect());
                    with_sign(1).for_each(|index| effects[index].raises.push(difference));
                    with_sign(-1).for_each(|index| effects[index].lowers.push(difference));
                }
            }
        }
        Some(Self {
            effects,
            lowered_by,
        })
    }
}

/// The differences that any of some counters is a term of.
pub struct Differences<'a> {
    order: &'a Order,
    /// `None` stands for all of an array's, where they are not known.
    set: HashSet<(Option<ArrayIndex>, Option<Difference>)>,
}

impl<'a> Differences<'a> {
    pub fn of(order: &'a Order, terms: HashSet<Term>) -> Self {
        let mut set = HashSet::new();
        for term in terms {
            match order.effects(term) {
                Some(Effects { raises, lowers }) => {
                    set.extend(
                        raises
                            .iter()
                            .chain(lowers)
                            .map(|&one| (term.array, Some(one))),
                    );
                }
                None => _ = set.insert((term.array, None)),
            }
        }
        Self { order, set }
    }

    pub fn is_any_raised_by(&self, term: Term) -> bool {
        self.has_any(term, self.order.effects(term).map(|all| &all.raises[..]))
    }

    pub fn is_any_lowered_by(&self, term: Term) -> bool {
        self.has_any(term, self.order.effects(term).map(|all| &all.lowers[..]))
    }

    fn has_any(&self, term: Term, differences: Option<&[Difference]>) -> bool {
        let has = |difference| self.set.contains(&(term.array, difference));
        let is_any_array = self.set.contains(&(None, None));
        is_any_array
            || differences.map_or_else(|| has(None), |all| all.iter().any(|&one| has(Some(one))))
    }
}

#[cfg(test)]
mod tests;
