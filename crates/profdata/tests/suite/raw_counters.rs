//! Raw counters that are corrupt, or not aligned.

use crate::installed::Llvm;
use crate::model::{Func, IR, SINGLE_BYTE, TEMPORAL};
use crate::oracle::assert_same_merge;
use crate::raw_builder::{RAW, Raw};
use crate::support::{Scratch, profiles};

const LIMIT: u64 = 1 << 56;

fn run(layout: Raw, count: u64) -> Vec<u8> {
    layout.build(&[
        Func::new("main", 1, &[1]),
        Func::new("work", 2, &[3, count]),
    ])
}

#[test]
fn the_limit_is_llvms() {
    let scratch = Scratch::new();
    let oracles: Vec<_> = Llvm::each(19..=22).collect();
    let big_endian = Raw {
        big_endian: true,
        pointer_size: 4,
        ..RAW
    };
    for layout in [
        RAW,
        big_endian,
        Raw {
            gaps: [7, 3],
            ..RAW
        },
    ] {
        scratch.write("most", run(layout, LIMIT));
        assert_eq!(
            scratch.merged("most"),
            format!("main 1 1 1 work 2 2 3 {LIMIT}")
        );
        for count in [u64::MAX, LIMIT + 1] {
            scratch.write("bad", run(layout, count));
            let cause = format!("counter 1 of work is {count}");
            scratch.ours("merge bad").fails(&["bad: ", &cause]);
        }
        for llvm in &oracles {
            let theirs =
                |input| scratch.run(llvm.tool("llvm-profdata"), &format!("merge {input} -o out"));
            theirs("most").quiet();
            theirs("bad").fails(&["excessively large counter"]);
        }
    }
}

#[test]
fn a_corrupt_counter_makes_a_bad_file_on_every_path() {
    let scratch = Scratch::new();
    scratch.write("good", run(RAW, 10));
    scratch.write("bad", run(RAW, LIMIT + 1));
    scratch.write("joined", [run(RAW, 10), run(RAW, LIMIT + 1)].concat());
    for input in ["bad", "joined"] {
        let cause = format!("{input}: malformed counters: counter 1 of work");
        scratch.ours(&format!("show {input}")).fails(&[&cause]);
        // By the fourth run, every short cut for a known program is in use.
        let merge = format!("merge --text good good good {input}");
        scratch.ours(&merge).fails(&[&cause]);
        for mode in ["all", "warn"] {
            let merged = scratch.ours(&format!("{merge} --failure-mode={mode}"));
            assert_eq!(merged.warns(&[&cause]).fields(), "main 1 1 3 work 2 2 9 30");
        }
    }
}

#[test]
fn only_raw_counts_have_the_limit() {
    let scratch = profiles(&[("text", &format!(":ir f 1 1 {}", 2 * LIMIT))]);
    scratch.ours("merge text -o indexed").quiet();
    let build = |flags, counters: &[u64]| {
        Raw {
            flags: IR | flags,
            ..RAW
        }
        .build(&[Func::new("f", 1, counters)])
    };
    scratch.write("timestamp", build(TEMPORAL, &[2 * LIMIT, 5]));
    scratch.write(
        "bytes",
        build(SINGLE_BYTE, &[0xff, 0, 1, 0x41, 0xff, 0xff, 0xff, 0xff]),
    );
    assert!(
        scratch
            .merged("indexed")
            .ends_with(&(2 * LIMIT).to_string())
    );
    assert!(scratch.merged("timestamp").ends_with("f, f 1 1 5"));
    assert!(scratch.merged("bytes").ends_with("f 1 8 0 1 0 0 0 0 0 0"));
    scratch.write("temporal", build(TEMPORAL, &[1, LIMIT + 1]));
    scratch.ours("merge temporal").fails(&["counter 0 of f"]);
    for llvm in Llvm::each(19..=22) {
        for input in ["text", "indexed", "timestamp", "bytes"] {
            assert_same_merge(&scratch, &llvm, input);
        }
    }
}

#[test]
fn unaligned_counters_read_as_in_llvm() {
    let scratch = Scratch::new();
    for (release, version) in [(16, 8), (22, 10)] {
        let llvm = Llvm::find(release);
        for (name, gaps) in [("windows", [7, 0]), ("aligned", [0, 8]), ("each", [1, 3])] {
            scratch.write(
                name,
                run(
                    Raw {
                        version,
                        gaps,
                        ..RAW
                    },
                    0x0102_0304,
                ),
            );
        }
        let inputs = "windows windows windows aligned each";
        let expected = format!("main 1 1 5 work 2 2 15 {}", 5 * 0x0102_0304);
        assert_eq!(scratch.merged(inputs), expected);
        if let Some(llvm) = llvm {
            let theirs = scratch.run(
                llvm.tool("llvm-profdata"),
                &format!("merge --text {inputs}"),
            );
            assert_eq!(theirs.quiet().fields(), expected);
        }
    }
}

#[test]
fn unaligned_timestamps_keep_their_order() {
    let scratch = Scratch::new();
    let layout = Raw {
        flags: IR | TEMPORAL,
        gaps: [7, 2],
        ..RAW
    };
    scratch.write(
        "a",
        layout.build(&[Func::new("f", 1, &[256, 5]), Func::new("g", 1, &[2, 6])]),
    );
    assert!(scratch.merged("a").ends_with("g,f, f 1 1 5 g 1 1 6"));
}

#[test]
fn a_pointer_into_the_middle_of_a_counter_is_damage() {
    const SECOND_COUNTER_POINTER: usize = 128 + 16 + 64 + 16;
    let mut file = run(RAW, 10);
    file[SECOND_COUNTER_POINTER] -= 1;
    let scratch = Scratch::new();
    scratch.write("a", file);
    scratch
        .ours("merge a")
        .fails(&["those of work begin in the middle"]);
}
