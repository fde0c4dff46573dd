//! Generated inputs give the same bytes as `llvm-profdata`, in each release that is installed.

use proptest::strategy::{Strategy, ValueTree};
use proptest::test_runner::TestRunner;

use crate::installed::Llvm;
use crate::model::{Func, IR, SINGLE_BYTE, programs, run_of, seeded};
use crate::raw_builder::{RAW, Raw};
use crate::support::{Scratch, profiles, text};

/// Compares both output formats.
#[track_caller]
pub fn assert_same_merge(scratch: &Scratch, llvm: &Llvm, arguments: &str) {
    for format in ["--text", "--binary"] {
        scratch
            .run(
                llvm.tool("llvm-profdata"),
                &format!("merge -j 1 {format} {arguments} -o theirs"),
            )
            .succeeds();
        scratch
            .ours(&format!(
                "merge --for-llvm {} --weigh-values-like-llvm {format} {arguments} -o ours",
                llvm.release
            ))
            .succeeds();
        let (ours, theirs) = (scratch.read("ours"), scratch.read("theirs"));
        if format == "--text" {
            // Releases differ in their comments.
            let fields = |file: &str| scratch.shell(&format!("cat {file}")).fields();
            assert_eq!(
                fields("ours"),
                fields("theirs"),
                "LLVM {}: {arguments}",
                llvm.release
            );
        }
        let exact = format == "--binary" || llvm.release == 22;
        assert!(
            !exact || ours == theirs,
            "LLVM {}: {format} {arguments}",
            llvm.release
        );
    }
}

fn raw_version(llvm: &Llvm) -> u64 {
    match llvm.release {
        ..=17 => 8,
        18 => 9,
        _ => 10,
    }
}

#[test]
fn random_programs_in_every_layout() {
    for llvm in Llvm::each(17..=22) {
        let mut runner = TestRunner::new(seeded(1));
        let layouts = [
            (8, false, 3),
            (8, true, 40),
            (4, false, 150),
            (4, true, 400),
        ];
        // Each run of LLVM's tool is slow to start, so older releases get one layout each.
        let one = llvm.release as usize % 2 + 1;
        let layouts = if llvm.release == 22 {
            &layouts[..]
        } else {
            &layouts[one..=one]
        };
        for &(pointer_size, big_endian, size) in layouts {
            // Release 17 loses the callees of a program of the other byte order.
            let big_endian = big_endian && llvm.release > 17;
            let scratch = Scratch::new();
            let layout = Raw {
                version: raw_version(&llvm),
                pointer_size,
                big_endian,
                flags: IR,
                ..RAW
            };
            let mut program = programs(size).new_tree(&mut runner).unwrap().current();
            // The same name with other hashes, past each size of LLVM's table of them.
            program.extend(
                (0..size as u64 / 3).map(|hash| Func::new("namesake", hash * hash * 64, &[0])),
            );
            for run in 0..5 {
                scratch.write(format!("{run}"), layout.build(&run_of(&program, run)));
            }
            for arguments in ["0", "0 1 2 3 4", "--sparse 3 --weighted-input=3,1"] {
                assert_same_merge(&scratch, &llvm, arguments);
            }
        }
    }
}

#[test]
fn every_table_size() {
    for llvm in Llvm::each(22..=22) {
        for names in [0, 1, 2, 3, 5, 6, 47, 48, 49, 95, 96, 97, 6000] {
            let fields: String = (0..names)
                .map(|number| format!("f{number} 1 1 {number} "))
                .collect();
            assert_same_merge(&profiles(&[("a", &format!(":ir {fields}"))]), &llvm, "a");
        }
    }
}

#[test]
fn mismatches_overflows_and_marks() {
    let [max, warm, hot] = [u64::MAX - 2, u64::MAX - 1, u64::MAX];
    let cs = 1u64 << 60;
    let scratch = profiles(&[
        (
            "a",
            &format!(
                ":csir size 1 1 5 full 1 2 {max} 9 mark 1 2 {warm} 1 mixed 1 1 {hot} late {cs} 2 7 3 sites 1 1 1 1 1 1 1 8:2"
            ),
        ),
        (
            "b",
            &format!(
                ":ir size 1 2 1 1 full 1 2 4 {max} mark 1 2 {hot} 2 mixed 1 1 3 late 4 1 6 sites 1 1 1 1 1 2 0 1 8:2"
            ),
        ),
    ]);
    for llvm in Llvm::each(17..=22) {
        assert_same_merge(&scratch, &llvm, "a b");
        assert_same_merge(&scratch, &llvm, "b a b");
    }
}

#[test]
fn crowded_sites_and_unknown_callees() {
    let scratch = Scratch::new();
    for run in 0..4u64 {
        let mut main = Func::new("main", 1, &[1]);
        // Addresses outside the program all become the value 0.
        main.sites[0].push(
            (0..3 + run % 2)
                .map(|callee| (8 + callee, 1 + (callee + run) % 3))
                .collect(),
        );
        main.sites[1].push(
            (0..200)
                .map(|size| (size + 70 * run, 1 + size % 7))
                .collect(),
        );
        scratch.write(format!("{run}"), Raw { flags: IR, ..RAW }.build(&[main]));
    }
    for llvm in Llvm::each(19..=22) {
        assert_same_merge(&scratch, &llvm, "0 1 2 3 0");
    }
}

#[test]
fn single_bytes_traces_filters_and_the_previous_version() {
    let scratch = Scratch::new();
    let bytes = Raw {
        flags: IR | SINGLE_BYTE,
        ..RAW
    };
    scratch.write(
        "bytes",
        bytes.build(&[Func::new("f", 1, &[0, 0xff, 0]), Func::new("g", 2, &[0xff])]),
    );
    scratch.write(
        "traces",
        text(":ir :temporal_prof_traces 2 2 3 f,g, 1 g, f 1 1 1 g 1 1 2"),
    );
    for llvm in Llvm::each(19..=22) {
        for arguments in [
            "bytes --weighted-input=4,bytes",
            "traces --weighted-input=4,traces",
            "traces --temporal-profile-max-trace-length=1",
            "traces --write-prev-version",
            "bytes --function=^[fx]$",
            "bytes --no-function=f|x",
        ] {
            assert_same_merge(&scratch, &llvm, arguments);
        }
    }
}
