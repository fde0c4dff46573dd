//! Compares with llvm-cov on regions that touch, overlap and coincide in every way, as those of a
//! compiler seldom do.

use fastrand::Rng;

use crate::builder::*;
use crate::compilers::seeds;
use crate::oracle::{NEWEST, Scratch, is_installed};

const COUNTERS: u32 = 4;

/// Only sums, since llvm-cov differs on negative counts.
fn term(rng: &mut Rng, expressions: u32) -> u32 {
    match rng.u32(..8) {
        0 => ZERO,
        1 | 2 if expressions > 0 => sum(rng.u32(..expressions)),
        _ => counter(rng.u32(..COUNTERS)),
    }
}

fn extent(rng: &mut Rng) -> [u32; 4] {
    let mut ends = [(); 2].map(|()| [rng.u32(1..7), rng.u32(1..4)]);
    ends.sort_unstable();
    [ends[0][0], ends[0][1], ends[1][0], ends[1][1]]
}

/// A function in the paths `first_path` and the one after.
pub fn function(rng: &mut Rng, name: String, first_path: u32) -> Function {
    let count = rng.u32(..4);
    let expressions = (0..count)
        .map(|index| [(); 2].map(|()| term(rng, index)))
        .collect();
    let mut files: Vec<(u32, Vec<Region>)> = Vec::new();
    for file in 0..rng.u32(1..5) {
        let mut regions = vec![(vec![counter(rng.u32(..COUNTERS))], extent(rng))];
        for _ in 0..rng.u32(..6) {
            let (term, other, mut extent) = (term(rng, count), term(rng, count), extent(rng));
            let header = match rng.u32(..8) {
                0 => vec![SKIPPED],
                1 | 2 => vec![BRANCH, term, other],
                3 => {
                    extent[3] |= GAP;
                    vec![term]
                }
                _ => vec![term],
            };
            regions.push((header, extent));
        }
        if file > 0 {
            let parent = rng.usize(..files.len());
            files[parent].1.push((vec![expansion(file)], extent(rng)));
        }
        files.push((first_path + rng.u32(..2), regions));
    }
    for (_, regions) in &mut files {
        regions.sort_by_key(|(_, extent)| (extent[0], extent[1]));
    }
    Function {
        name,
        hash: 1,
        expressions,
        files,
    }
}

/// An object with three functions for every two paths, and a text profile of most of them.
pub fn object_and_profile(seed: u64, paths: u32) -> (Vec<u8>, String) {
    let rng = &mut Rng::with_seed(seed);
    let functions: Vec<_> = (0..paths / 2 * 3)
        .map(|number| function(rng, format!("f{number}"), number / 3 * 2))
        .collect();
    let counters = [(); 50].map(|()| [(); COUNTERS as usize].map(|()| rng.u64(..3)));
    let counted = functions.iter().zip(counters.iter().cycle());
    let counted = counted.map(|(function, counters)| (&function.name[..], 1, &counters[..]));
    let counted: Vec<_> = counted.filter(|_| rng.u32(..8) != 0).collect();
    let paths: Vec<_> = (0..paths).map(|number| format!("{number}.c")).collect();
    let paths: Vec<_> = paths.iter().map(String::as_str).collect();
    (Unit::new(&paths, &functions).elf(), profile_text(&counted))
}

#[test]
fn random_regions() {
    for seed in seeds(0).filter(|_| is_installed(NEWEST)) {
        println!("seed {seed}");
        let scratch = Scratch::new();
        let (object, profile) = object_and_profile(seed, 1000);
        scratch.write("object", object);
        scratch.write("text", profile);
        scratch.run(&format!("llvm-profdata-{NEWEST} merge text -o profile"));
        scratch.compare(&["object"]);
    }
}
