//! The rules of a merge: kinds, mismatches, weights and traces.

use instrlower_profdata::{MergeOptions, Merger, NameHash, Reader};

use crate::installed::Llvm;
use crate::model::{Func, IR, SINGLE_BYTE, TEMPORAL};
use crate::oracle::assert_same_merge;
use crate::raw_builder::{RAW, Raw};
use crate::support::{Scratch, profiles, text};

#[test]
fn kinds_that_cannot_mix_are_refused_in_any_failure_mode() {
    const ENTRY_FIRST: u64 = IR | 1 << 58;
    const ENTRY_ONLY: u64 = IR | SINGLE_BYTE | 1 << 61;
    for (one, other, names) in [
        (0, IR, ["one (front-end", "other (IR"]),
        (
            IR | SINGLE_BYTE,
            IR,
            ["one (single-byte", "other (execution counts"],
        ),
        (
            ENTRY_ONLY,
            ENTRY_FIRST,
            ["one (entry-only", "other (entry-first"],
        ),
    ] {
        let scratch = Scratch::new();
        for (name, flags) in [("one", one), ("other", other)] {
            scratch.write(name, Raw { flags, ..RAW }.build(&[Func::new("f", 1, &[1])]));
        }
        scratch.ours("merge one other").fails(&names);
        scratch
            .ours("merge other one --failure-mode=warn")
            .fails(&names);
    }
}

#[test]
fn other_kinds_mix() {
    let scratch = profiles(&[
        ("ir", ":ir f 1 1 1"),
        ("cs", ":csir g 1 1 1"),
        ("entry", ":ir :entry_first h 1 1 1"),
        ("none", ":fe"),
    ]);
    let merged = scratch.ours("merge --text none ir cs");
    let merged = merged.warns(&["1 empty file"]);
    assert_eq!(merged.fields(), ":csir f 1 1 1 g 1 1 1");
    scratch
        .ours("merge ir entry")
        .warns(&["ir (not entry-first)", "entry (entry-first"]);
}

#[test]
fn mismatches_and_overflows_name_the_function_and_its_files() {
    let max = u64::MAX - 2;
    for (a, b, problem, sum) in [
        ("f 1 1 5", "f 1 2 1 1", "counter mismatch", "f 1 1 5".into()),
        (
            "f 1 1 5",
            &format!("f 1 1 {}", u64::MAX),
            "pseudo-counts",
            "f 1 1 5".into(),
        ),
        (
            "f 1 1 5 $1 1",
            "f 1 1 1 $2 2 2",
            "bitmap size mismatch",
            "f 1 1 6 $1 0x1".into(),
        ),
        (
            "f 1 1 5 1 1 1 0",
            "f 1 1 1",
            "site count mismatch",
            "f 1 1 6 1 1 1 0".into(),
        ),
        (
            "f 1 1 5",
            &format!("f 1 1 {max}"),
            "overflow",
            format!("f 1 1 {max}"),
        ),
    ] {
        let merged = profiles(&[("a", a), ("b", b)]).ours("merge --text a b");
        assert_eq!(
            merged
                .warns(&[problem, "f: in b, first seen in a"])
                .fields(),
            sum
        );
    }
}

#[test]
fn a_flood_becomes_a_count() {
    let all = |counters: &str| {
        (0..500)
            .map(|number| format!("f{number} 1 {counters} "))
            .collect::<String>()
    };
    let scratch = profiles(&[("a", &all("1 1")), ("b", &all("2 1 1"))]);
    let merged = scratch
        .ours("merge a b b b")
        .warns(&["500 functions with a counter mismatch", "and 495 more"]);
    assert_eq!(merged.stderr.lines().count(), 7);
}

#[test]
fn weights_reach_every_value_and_spare_marks() {
    let hot = u64::MAX;
    let scratch = profiles(&[
        ("a", "f 1 1 1 1 1 1 1 4:10"),
        ("b", &format!("f 1 1 1 1 1 1 1 8:10 g 1 1 {hot}")),
    ]);
    assert_eq!(
        scratch.merged("a --weighted-input=3,b"),
        format!("f 1 1 4 1 1 1 2 8:30 4:10 g 1 1 {hot}")
    );
    let for_release = "merge --text a --weighted-input=3,b --for-llvm 22";
    let by_variable = "INSTRLOWER_FOR_LLVM=22 \"$TOOL\" merge --text a --weighted-input=3,b";
    for merged in [scratch.ours(for_release), scratch.shell(by_variable)] {
        assert!(merged.quiet().fields().contains("8:30 4:10"));
    }
    let like_llvm = scratch
        .ours("merge --text a --weighted-input=3,b --weigh-values-like-llvm")
        .warns(&["unweighted", "f: in b"]);
    assert!(like_llvm.fields().contains("4:10 8:10"));
}

#[test]
fn the_hashes_that_llvm_loses_are_kept() {
    let fields = format!("f {} 1 1 f {} 1 2", u64::MAX - 1, u64::MAX);
    let scratch = profiles(&[("a", &fields)]);
    scratch.ours("merge a -o b").quiet();
    assert_eq!(scratch.merged("b"), fields);
}

#[test]
fn a_file_of_several_programs_gives_one_trace_in_time_order() {
    let temporal = Raw {
        flags: IR | TEMPORAL,
        ..RAW
    };
    let program = temporal.build(&[
        Func::new("late", 1, &[3, 7]),
        Func::new("never", 1, &[0, 0]),
        Func::new("first", 1, &[1, 1]),
    ]);
    let scratch = Scratch::new();
    scratch.write(
        "a",
        [program, temporal.build(&[Func::new("library", 1, &[2, 1])])].concat(),
    );
    let expected = ":ir :temporal_prof_traces 1 1 2 first,library,late, first 1 1 2 late 1 1 14 library 1 1 2 never 1 1 0";
    assert_eq!(scratch.merged("--weighted-input=2,a"), expected);
}

/// How many traces of the function `early` are kept of 400, and how many traces were seen.
fn sample(files: impl Iterator<Item = String>) -> (usize, u64) {
    let mut options = MergeOptions::default();
    options.max_traces = 400;
    let mut merger = Merger::new(options);
    for file in files {
        merger
            .add(
                "input",
                &Reader::default().parse(text(&file).as_bytes()).unwrap(),
                1,
            )
            .unwrap();
    }
    let merged = merger.finish();
    let traces = merged.profile().traces();
    assert_eq!(traces.len(), 400);
    let early = traces
        .iter()
        .filter(|trace| trace.functions == [NameHash::of(b"early")]);
    (early.count(), merged.profile().traces_seen())
}

#[test]
fn traces_are_sampled_fairly_and_repeatably() {
    let file = |name: &str, kept: usize, seen: u64| {
        format!(
            ":temporal_prof_traces {kept} {seen} {}",
            format!("1 {name}, ").repeat(kept)
        )
    };
    let one_by_one =
        || (0..4000).map(|number| file(if number < 1000 { "early" } else { "late" }, 1, 1));
    let in_stages = [file("early", 400, 1 << 60), file("late", 400, 3 << 60)];
    // A quarter of all traces are early, so 100 are expected, with a deviation of 9.
    for ((early, seen), all) in [
        (sample(one_by_one()), 4000),
        (sample(in_stages.into_iter()), 1 << 62),
    ] {
        assert!((70..130).contains(&early), "{early}");
        assert_eq!(seen, all);
    }
    assert_eq!(sample(one_by_one()), sample(one_by_one()));
}

#[test]
fn the_output_is_the_same_for_any_number_of_threads() {
    let scratch = Scratch::new();
    for run in 0..300u64 {
        // Everything that depends on order: mismatches, namesakes, crowded sites and traces.
        let mut main = Func::new("main", 1, &[1, run]);
        main.sites[1].push(
            (0..30)
                .map(|size| (size * run % 701, 1))
                .collect::<std::collections::BTreeMap<_, _>>()
                .into_iter()
                .collect(),
        );
        let functions = [
            main,
            Func::new("f", run % 11 * 64, &[2, 1]),
            Func::new("g", 1, &vec![run + 3; 2 + run as usize % 3]),
        ];
        scratch.write(
            format!("in/{run}"),
            Raw {
                flags: IR | TEMPORAL,
                ..RAW
            }
            .build(&functions),
        );
    }
    let merge = |threads| {
        scratch
            .shell(&format!("ulimit -n 128; \"$TOOL\" merge in -j {threads}"))
            .warns(&["255 values", "mismatch"])
    };
    let alone = merge(1);
    for threads in [2, 7, 1000] {
        let together = merge(threads);
        assert!(
            together.stdout == alone.stdout && together.stderr == alone.stderr,
            "{threads} threads"
        );
    }
}

#[test]
fn a_size_listed_twice_at_one_site_draws_a_warning() {
    let scratch = profiles(&[
        ("once", ":ir f 7 1 5 1 1 1 1 16:1"),
        ("twice", ":ir f 7 1 5 1 1 1 3 16:3 8:3 16:2"),
        ("callees", ":ir f 7 1 5 1 0 1 2 f:3 f:2"),
    ]);
    let warning = ["same memory-operation size twice", "f: in twice"];
    scratch.ours("merge twice -o indexed").warns(&warning);
    scratch.ours("merge once once twice").warns(&warning);
    scratch.ours("merge indexed").warns(&["f: in indexed"]);
    scratch.ours("merge callees callees").quiet();
    for llvm in Llvm::each(19..=22) {
        let theirs =
            |input| scratch.run(llvm.tool("llvm-profdata"), &format!("merge {input} -o out"));
        theirs("twice").warns(&["invalid profile"]);
        theirs("callees").quiet();
        assert_same_merge(&scratch, &llvm, "once twice");
    }
}

#[test]
fn a_pools_blank_sites_draw_a_warning_and_unreached_ones_do_not() {
    let plain = Func::new("f", 1, &[5]);
    let mut calling = plain.clone();
    calling.sites[0].push(Vec::new());
    let at_exit = Raw { flags: IR, ..RAW };
    let pool = Raw {
        from_pool: true,
        ..at_exit
    };
    let scratch = Scratch::new();
    scratch.write("no-sites", pool.build(&[plain]));
    scratch.write("unreached", at_exit.build(std::slice::from_ref(&calling)));
    scratch.write("pool", pool.build(&[calling]));
    scratch.ours("merge no-sites").quiet();
    scratch.ours("merge unreached").quiet();
    let merged = scratch
        .ours("merge --text unreached unreached pool")
        .warns(&["1 file with value sites but no value", "\n  pool"]);
    assert_eq!(merged.fields(), ":ir f 1 1 15 1 0 1 0");
}
