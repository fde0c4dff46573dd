//! How alike two profiles are.
//!
//! Each count is taken as a share of its profile's total. The overlap is the sum, over the counters
//! that both profiles have, of the smaller share: 1 for profiles in proportion, 0 for disjoint ones.
//! Sums are taken in LLVM's order, so that they round alike.

use instrlower_profdata::{Function, Profile, ValueCount, ValueKind};

const VALUE_KINDS: [ValueKind; 3] = [
    ValueKind::CallTarget,
    ValueKind::MemoryOperationSize,
    ValueKind::VTable,
];

/// A sum or a share for the counters, which LLVM calls edges here, and one for each kind of value.
#[derive(Clone, Copy, Default)]
pub struct Figures {
    pub edges: f64,
    /// By the number of the [`ValueKind`].
    pub values: [f64; 3],
}

impl Figures {
    pub fn counts_of(function: Function) -> Self {
        let values = VALUE_KINDS.map(|kind| {
            let values = function.value_sites(kind).iter().flatten();
            values.map(|seen| seen.count).fold(0, u64::wrapping_add) as f64
        });
        let counters = function.counters().iter().copied();
        let edges = counters.fold(0, u64::wrapping_add) as f64;
        Self { edges, values }
    }

    pub fn add(&mut self, other: Self) {
        self.edges += other.edges;
        for (sum, value) in self.values.iter_mut().zip(other.values) {
            *sum += value;
        }
    }

    fn share_of(self, total: Self) -> Self {
        Self {
            edges: share(self.edges, total.edges),
            values: std::array::from_fn(|kind| share(self.values[kind], total.values[kind])),
        }
    }
}

fn share(count: f64, total: f64) -> f64 {
    if total == 0.0 { 0.0 } else { count / total }
}

/// Some of the test profile's functions, or of one function's counters.
#[derive(Default)]
pub struct Group {
    pub members: usize,
    pub shares: Figures,
}

impl Group {
    fn add(&mut self, shares: Figures) {
        self.members += 1;
        self.shares.add(shares);
    }
}

/// The figures for two whole profiles, or for one function in both.
#[derive(Default)]
pub struct Comparison {
    pub base_total: Figures,
    pub test_total: Figures,
    pub overlapping: Group,
    /// The base has the name, but with another hash or other numbers of counters or sites.
    pub mismatched: Group,
    pub only_in_test: Group,
}

impl Comparison {
    pub fn new(base_total: Figures, test_total: Figures) -> Self {
        Self {
            base_total,
            test_total,
            ..Self::default()
        }
    }

    /// Adds a function of the test profile. If it ran and `base` has its like, this returns the
    /// comparison of those two alone.
    pub fn add_function(&mut self, base: &Profile, test: Function) -> Option<Self> {
        let counts = Figures::counts_of(test);
        if base.functions_named(test.name_hash()).next().is_none() {
            self.only_in_test.add(counts.share_of(self.test_total));
            return None;
        }
        if counts.edges == 0.0 {
            self.overlapping.members += 1;
            return None;
        }
        let like = base.find_by_name_hash(test.name_hash(), test.hash());
        let Some(base) = like.filter(|&base| shape(base) == shape(test)) else {
            self.mismatched.add(counts.share_of(self.test_total));
            return None;
        };
        self.add_overlap(base, test);
        self.overlapping.members += 1;
        let mut own = Self::new(Figures::counts_of(base), counts);
        own.add_overlap(base, test);
        own.overlapping.members = test.counters().len();
        Some(own)
    }

    fn add_overlap(&mut self, base: Function, test: Function) {
        let shares = &mut self.overlapping.shares;
        let counters = base.counters().iter().zip(test.counters());
        shares.edges += overlap(
            counters.map(|(&base, &test)| (base, test)),
            self.base_total.edges,
            self.test_total.edges,
        );
        for (index, kind) in VALUE_KINDS.into_iter().enumerate() {
            for (base, test) in base.value_sites(kind).iter().zip(test.value_sites(kind)) {
                shares.values[index] += overlap(
                    common_values(base, test),
                    self.base_total.values[index],
                    self.test_total.values[index],
                );
            }
        }
    }
}

fn shape(function: Function) -> (usize, [usize; 3]) {
    let sites = VALUE_KINDS.map(|kind| function.value_sites(kind).len());
    (function.counters().len(), sites)
}

fn overlap(counts: impl Iterator<Item = (u64, u64)>, base_total: f64, test_total: f64) -> f64 {
    counts.fold(0.0, |sum, (base, test)| {
        sum + share(base as f64, base_total).min(share(test as f64, test_total))
    })
}

/// Both sites' counts for each value that they have in common.
fn common_values(base: &[ValueCount], test: &[ValueCount]) -> impl Iterator<Item = (u64, u64)> {
    let [base, test] = [base, test].map(|site| {
        let mut site = site.to_vec();
        site.sort_by_key(|seen| seen.value);
        site.into_iter()
    });
    let mut base = base.peekable();
    test.filter_map(move |test| {
        while base.next_if(|base| base.value < test.value).is_some() {}
        let base = base.next_if(|base| base.value == test.value)?;
        Some((base.count, test.count))
    })
}
