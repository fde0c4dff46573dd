//! The `overlap` command.

use proptest::strategy::{Strategy, ValueTree};
use proptest::test_runner::TestRunner;

use crate::installed::Llvm;
use crate::model::{IR, programs, run_of, seeded};
use crate::raw_builder::{RAW, Raw};
use crate::support::{Scratch, profiles};

#[track_caller]
fn assert_same_overlap(scratch: &Scratch, llvm: &Llvm, arguments: &str) -> String {
    let arguments = format!("overlap {arguments}");
    let theirs = scratch.run(llvm.tool("llvm-profdata"), &arguments);
    let ours = scratch.ours(&arguments).succeeds().text();
    assert_eq!(ours, theirs.succeeds().text(), "{arguments}");
    ours
}

#[test]
fn the_figures_and_layout_are_llvms() {
    let Some(llvm) = Llvm::find(22) else { return };
    let mut runner = TestRunner::new(seeded(1));
    let program = programs(200).new_tree(&mut runner).unwrap().current();
    let (mut base, mut test) = (run_of(&program, 1), run_of(&program, 2));
    base.extend(run_of(&program[..10], 3));
    test.extend(run_of(&program[5..15], 4));
    for (index, function) in test.iter_mut().enumerate() {
        match index % 16 {
            1 => function.hash ^= 1 << 20,
            2 => function.counters.push(7),
            3 => function.sites[1].push(vec![(8, 3)]),
            4 => function.name.push(b'!'),
            _ => {}
        }
    }
    let scratch = Scratch::new();
    scratch.write("base", Raw { flags: IR, ..RAW }.build(&base));
    scratch.write("test", Raw { flags: IR, ..RAW }.build(&test));
    scratch.ours("merge --for-llvm=22 base -o indexed").quiet();

    let everything = assert_same_overlap(&scratch, &llvm, "base test --value-cutoff=0");
    for part in ["Function level", "mismatch", "only in test", "VTable"] {
        assert!(everything.contains(part), "{part}");
    }
    for arguments in [
        "test indexed --cs",
        "indexed test -function=;1 -value-cutoff 1000000",
    ] {
        assert_same_overlap(&scratch, &llvm, arguments);
    }
}

#[test]
fn a_directory_is_added_up_and_a_bad_file_is_named() {
    let scratch = profiles(&[
        ("runs/a", "f 1 2 3 0"),
        ("runs/b", "f 1 2 0 1"),
        ("test", "f 1 2 5 5"),
        ("cut", "f 1 2 5"),
        ("idle", "f 1 2 0 0"),
    ]);
    let shown = scratch.ours("overlap runs test").quiet().text();
    assert!(shown.contains("Edge profile overlap: 75.000%"), "{shown}");
    for arguments in ["overlap test idle", "overlap idle test"] {
        let shown = scratch.ours(arguments).quiet().text();
        assert_eq!(shown, "Sum of edge counts for profile idle is 0.\n");
    }
    scratch
        .ours("overlap test cut")
        .fails(&["cut: line 5: truncated"]);
    scratch
        .ours("overlap runs test -o test")
        .fails(&["both an input and the output"]);
}
