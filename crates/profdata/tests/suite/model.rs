//! Functions as plain data: what the tests put into files, and expect to get back.

use instrlower_profdata::{NameHash, Profile, ValueKind};
use proptest::collection::{btree_map, vec};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

pub const IR: u64 = 1 << 56;
pub const SINGLE_BYTE: u64 = 1 << 60;
pub const TEMPORAL: u64 = 1 << 63;
pub const KINDS: [ValueKind; 3] = [
    ValueKind::CallTarget,
    ValueKind::MemoryOperationSize,
    ValueKind::VTable,
];
/// The one vtable of every built program.
pub const VTABLE: &[u8] = b"_ZTV5Shape";

/// Pairs of value and count.
pub type Site = Vec<(u64, u64)>;

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Func {
    pub name: Vec<u8>,
    pub hash: u64,
    pub counters: Vec<u64>,
    pub bitmap: Vec<u8>,
    pub sites: [Vec<Site>; 3],
}

impl Func {
    pub fn new(name: &str, hash: u64, counters: &[u64]) -> Self {
        Self {
            name: name.into(),
            hash,
            counters: counters.into(),
            ..Self::default()
        }
    }

    pub fn all_in(profile: &Profile) -> Vec<Self> {
        let pairs = |site: &Vec<instrlower_profdata::ValueCount>| {
            site.iter().map(|seen| (seen.value, seen.count)).collect()
        };
        let plain = |function: instrlower_profdata::Function| Self {
            name: function.name().into(),
            hash: function.hash().0,
            counters: function.counters().into(),
            bitmap: function.bitmap().into(),
            sites: KINDS.map(|kind| function.value_sites(kind).iter().map(pairs).collect()),
        };
        profile.functions().map(plain).collect()
    }

    /// Without what a format lacks.
    pub fn restricted(mut self, bitmaps: bool, vtables: bool) -> Self {
        self.bitmap.retain(|_| bitmaps);
        self.sites[2].retain(|_| vtables);
        self
    }
}

pub fn seeded(cases: u32) -> Config {
    Config {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    }
}

/// Up to `size` functions with distinct identities, some of them namesakes, that have not run.
pub fn programs(size: usize) -> impl Strategy<Value = Vec<Func>> {
    let name = (0..size)
        .prop_map(|number| [b"fn\xe9 x;".as_slice(), number.to_string().as_bytes()].concat());
    let identity = (name, prop_oneof![0..4u64, 0..u64::MAX - 2]);
    let rarely = || prop_oneof![3 => Just(0), 1 => 1..4usize];
    let shape = (1..5usize, rarely(), [rarely(), rarely(), rarely()]);
    btree_map(identity, shape, 1..=size).prop_map(|functions| {
        let idle = |((name, hash), (counters, bitmap, sites)): (_, (_, _, [usize; 3]))| Func {
            name,
            hash,
            counters: vec![0; counters],
            bitmap: vec![0; bitmap],
            sites: sites.map(|count| vec![Site::new(); count]),
        };
        functions.into_iter().map(idle).collect()
    })
}

/// One run of a program. Many functions measure nothing, and some only a bitmap or a value.
pub fn run_of(program: &[Func], seed: u64) -> Vec<Func> {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut run = program.to_vec();
    for function in &mut run {
        if random.bool() {
            function
                .counters
                .fill_with(|| random.u64(..3) << random.u8(..40));
        }
        if random.bool() {
            function.bitmap.fill_with(|| random.u8(..));
        }
        for (kind, sites) in function.sites.iter_mut().enumerate() {
            for site in sites {
                for _ in 0..random.usize(..4) {
                    let value = match KINDS[kind] {
                        ValueKind::CallTarget => {
                            NameHash::of(&program[random.usize(..program.len())].name).0
                        }
                        ValueKind::VTable => NameHash::of(VTABLE).0,
                        _ => random.u64(..6),
                    };
                    if site.iter().all(|&(seen, _)| seen != value) {
                        site.push((value, random.u64(1..4)));
                    }
                }
            }
        }
    }
    run
}

/// Between one and `most` runs of one program.
pub fn runs(size: usize, most: usize) -> impl Strategy<Value = Vec<Vec<Func>>> {
    (programs(size), vec(any::<u64>(), 1..=most)).prop_map(|(program, seeds)| {
        seeds
            .into_iter()
            .map(|seed| run_of(&program, seed))
            .collect()
    })
}
