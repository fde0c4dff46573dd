//! Damaged binaries get an error that names the cause, at small cost.

use std::io::Write;

use fastrand::Rng;
use flate2::{Compression, write::ZlibEncoder};
use instrlower_coverage::{Binary, Selection};

use crate::builder::*;
use crate::invariants::check_input;
use crate::oracle::{Scratch, lcov, parse_profile};
use crate::random_mappings::object_and_profile;

const LINE: [u32; 4] = [1, 1, 1, 9];

fn sound() -> Function {
    Function::new("f", 1, 0, &[(counter(0), LINE)])
}

fn unit(function: Function) -> Unit {
    Unit::new(&["a.c"], &[function])
}

#[track_caller]
fn assert_refused(binary: &[u8], cause: &str) {
    let error = check_input(binary, &Scratch::new().path("binary")).unwrap_err();
    assert!(error.to_string().contains(cause), "{error}");
    assert!(!error.is_uninstrumented());
}

#[test]
fn unsound_regions() {
    for (term, extent, cause) in [
        (
            counter(0),
            [1, 1, 4_000_000_000, 1],
            "span over 4 million lines",
        ),
        (counter(0), [1, 1, u32::MAX, 1], "line number is too large"),
        (counter(0), [1, 9, 1, 2], "ends before it begins"),
        (sum(0), LINE, "expression is missing"),
        (7 << 3, LINE, "unknown kind"),
        (expansion(0), LINE, "do not form a tree"),
        (expansion(1), LINE, "do not form a tree"),
    ] {
        assert_refused(
            &unit(Function::new("f", 1, 0, &[(term, extent)])).elf(),
            cause,
        );
    }
    // An empty region's count lasts until the next one begins.
    let far = 4_000_000_000;
    let apart = [(counter(0), [1, 1, 1, 1]), (counter(0), [far, 1, far, 2])];
    assert_refused(&unit(Function::new("f", 1, 0, &apart)).elf(), "span over");
    let elsewhere = Function::new("f", 1, 5, &[(counter(0), LINE)]);
    assert_refused(&unit(elsewhere).elf(), "not in its table");
}

#[test]
fn cycles() {
    let mut function = Function::new("f", 1, 0, &[(sum(0), LINE)]);
    function.expressions = vec![[counter(0), difference(1)], [sum(0), ZERO]];
    assert_refused(&unit(function).elf(), "depends on itself");

    for links in [&[2, 1][..], &[1], &[3, 3, 0]] {
        let mut function = sound();
        let files = links
            .iter()
            .map(|&link| (0, vec![(vec![expansion(link)], LINE)]));
        function.files.extend(files);
        assert_refused(&unit(function).elf(), "do not form a tree");
    }
}

#[test]
fn deep_nesting_needs_no_deep_stack() {
    const DEPTH: u32 = 30_000;
    // Each expression doubles the work of an evaluator that does not remember its results.
    let mut expressions: Vec<_> = (1..DEPTH).map(|next| [difference(next); 2]).collect();
    expressions.push([counter(0), ZERO]);
    expressions[0][1] = counter(1);
    let branch = (vec![BRANCH, sum(0), counter(0)], LINE);
    let nested = (1..DEPTH).map(|next| (0, vec![(vec![expansion(next)], LINE), branch.clone()]));
    let mut files: Vec<_> = nested.collect();
    files.push((0, vec![(vec![sum(0)], LINE)]));
    let function = Function {
        expressions,
        files,
        ..sound()
    };
    let scratch = Scratch::new();
    scratch.write("deep", unit(function).elf());
    let profile = parse_profile(profile_text(&[("f", 1, &[3, 5])]));
    let coverage = scratch
        .mapping(&["deep"])
        .coverage(&profile, &Selection::ALL);
    assert_eq!(coverage.files[0].functions[0].count, 5);
    assert_eq!(
        coverage.summary().branches.covered,
        2 * u64::from(DEPTH - 1)
    );
}

#[test]
fn unsound_sections() {
    let with = |change: &dyn Fn(&mut Unit)| {
        let mut unit = unit(sound());
        change(&mut unit);
        unit.elf()
    };
    assert_refused(&with(&|it| it.file_table[12] = 7), "has version 8");
    assert_refused(&with(&|it| it.file_table[12] = 2), "has version 3");
    assert_refused(&with(&|it| it.file_table.truncate(20)), "cut short");
    assert_refused(
        &with(&|it| it.file_table.clear()),
        "__llvm_covmap is missing",
    );
    assert_refused(
        &with(&|it| it.functions[20] ^= 1),
        "table of source files is missing",
    );
    assert_refused(&with(&|it| it.functions[8..12].fill(0xff)), "cut short");
    assert_refused(&with(&|it| it.names.clear()), "name is missing");

    let mut encoder = ZlibEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(&[b'f'; 1 << 20]).unwrap();
    let bomb = encoder.finish().unwrap();
    let names = |claim| [uleb128([claim, bomb.len() as u32]), bomb.clone()].concat();
    assert_refused(
        &with(&|it| it.names = names(u32::MAX)),
        "over 100 times its size",
    );
    assert_refused(&with(&|it| it.names = names(100)), "do not unpack");

    let whole = unit(sound()).elf();
    for size in [4, 20, 70, whole.len() - 1] {
        assert_refused(&whole[..size], "it is damaged");
    }
    let header = format!("!<arch>\n{:<48}{:<10}`\n", "cut.o/", whole.len());
    assert_refused(
        &[header.as_bytes(), &whole[..70]].concat(),
        "member cut.o: it is damaged",
    );
}

#[test]
fn an_error_leaves_the_mapping_as_it_was() {
    let scratch = Scratch::new();
    let second = Function::new("g", 2, 0, &[(counter(0), LINE)]);
    let tall = Function::new("h", 3, 0, &[(counter(0), [1, 1, 1 << 30, 1])]);
    scratch.write("first", unit(sound()).elf());
    scratch.write("bad", Unit::new(&["b.c"], &[second.clone(), tall]).elf());
    scratch.write("second", Unit::new(&["b.c"], &[second]).elf());
    let profile = parse_profile(profile_text(&[("f", 1, &[3]), ("g", 2, &[4])]));

    let mut mapping = scratch.mapping(&["first"]);
    let before = format!("{mapping:?}");
    mapping
        .add(&Binary::open(scratch.path("bad")).unwrap())
        .unwrap_err();
    assert_eq!(format!("{mapping:?}"), before);
    mapping
        .add(&Binary::open(scratch.path("second")).unwrap())
        .unwrap();
    assert!(lcov(&mapping.coverage(&profile, &Selection::ALL)).contains("FNDA:4,g\n"));
}

#[test]
fn a_binary_that_is_rebuilt_meanwhile_is_noticed() {
    let scratch = Scratch::new();
    let binary = Binary::open(scratch.write("binary", unit(sound()).elf())).unwrap();
    scratch.write("binary", object_and_profile(0, 4).0);
    assert!(
        binary
            .sources()
            .unwrap_err()
            .to_string()
            .contains("changed while")
    );
}

#[test]
fn mutations() {
    let (scratch, mut rng) = (Scratch::new(), Rng::with_seed(0));
    let path = scratch.path("binary");
    let mut accepted = 0;
    for seed in 0..30 {
        let (object, profile) = object_and_profile(seed, 2);
        for _ in 0..100 {
            let mut input = object.clone();
            for _ in 0..rng.u32(1..4) {
                input[rng.usize(..object.len())] = [0, 1, 0x7f, 0xff, rng.u8(..)][rng.usize(..5)];
            }
            input.extend(profile.bytes());
            accepted += u32::from(check_input(&input, &path).is_ok());
        }
    }
    assert!((300..2700).contains(&accepted), "{accepted} of 3000");
}
