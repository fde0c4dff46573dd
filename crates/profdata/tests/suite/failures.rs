//! Bad inputs and failed writes: nothing is lost, and nothing is silent.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use crate::model::{Func, IR};
use crate::raw_builder::{RAW, Raw};
use crate::support::{Scratch, text};

fn run(count: u64) -> Vec<u8> {
    RAW.build(&[Func::new("f", 1, &[count])])
}

fn with_word(mut file: Vec<u8>, index: usize, word: u64) -> Vec<u8> {
    file[8 * index..][..8].copy_from_slice(&word.to_le_bytes());
    file
}

/// A good run of 224 bytes, one cut in its counters, and a previous output.
fn good_and_cut() -> Scratch {
    let scratch = Scratch::with(&[("out", "previous")]);
    scratch.write("good", run(1));
    scratch.write("cut", &run(10)[..212]);
    scratch
}

#[test]
fn every_bad_file_is_named_and_the_output_stays() {
    let scratch = good_and_cut();
    scratch.write("typo", text("f 1 1 1O"));
    scratch.ours("merge cut good typo -o out").fails(&[
        "cut: truncated in the counters: wanted 8 bytes at offset 208, found 4",
        "typo: line 4: wanted a counter value",
        "2 of 3 files",
    ]);
    assert_eq!(scratch.read("out"), b"previous");
}

#[test]
fn a_skipped_file_contributes_nothing() {
    let scratch = good_and_cut();
    scratch.write("half", [run(100), scratch.read("cut")].concat());
    scratch.write("text", text("g 1 1 1 f 1 1"));
    for mode in ["all", "warn"] {
        let merged = scratch
            .ours(&format!("merge -text half good text --failure-mode={mode}"))
            .warns(&["half: truncated"]);
        assert_eq!(merged.fields(), "f 1 1 1");
        assert!(
            merged
                .stderr
                .ends_with("skipped 2 of 3 files, 66.8% of the input (450 of 674 bytes)\n"),
            "{}",
            merged.stderr
        );
    }
}

#[test]
fn skipping_has_limits() {
    let scratch = good_and_cut();
    scratch.write("empty", "");
    scratch
        .ours("merge good cut --failure-mode=all --max-skipped 48 -o out")
        .fails(&["48.6%", "--max-skipped=48"]);
    scratch
        .ours("merge cut empty --failure-mode=all -o out")
        .fails(&["no input holds a usable profile"]);
    scratch
        .ours("merge good out --failure-mode=all -o out")
        .fails(&["both a bad input and the output"]);
    assert_eq!(scratch.read("out"), b"previous");
    scratch
        .ours("merge good cut --failure-mode=all --max-skipped 49%")
        .warns(&["skipped 1 of 2"]);
    scratch
        .ours("merge good empty empty")
        .warns(&["2 empty files"]);
}

#[test]
fn what_cannot_be_carried_is_refused_by_name() {
    let scratch = good_and_cut();
    let indexed = scratch.ours("merge good").quiet().stdout;
    let cases: [(Vec<u8>, &str); 14] = [
        (with_word(run(1), 1, 10 | 1 << 62), "MemProf flag"),
        (with_word(run(1), 1, 11), "raw version 11"),
        (with_word(run(1), 1, 10 | 1 << 59), "correlated"),
        (with_word(run(1), 1, 10 | 1 << 40), "unknown flag (bit 40)"),
        (
            [run(1), b"trailing garbage".into()].concat(),
            "what follows is not another",
        ),
        (with_word(indexed.clone(), 1, 14), "indexed version 14"),
        (with_word(indexed.clone(), 1, 12 | 1 << 62), "MemProf flag"),
        (indexed.repeat(2), "cannot be concatenated"),
        (
            b"\x81rforpm\xff\x02\0\0\0\0\0\0\0".into(),
            "raw MemProf version 2",
        ),
        (b"main:184019:0\n 4: 534\n".into(), "sample profiles"),
        (
            b"\x84\xe4\xd0\xb1\xf4\xc9\x94\xa8\x53\x67".into(),
            "sample profiles",
        ),
        (b":fast\n".into(), "line 1: wanted a known header keyword"),
        (b"\x7fELF\x02\x01\x01\0".into(), "it is a program"),
        (vec![0; 4096], "zeros"),
    ];
    for (file, message) in cases {
        scratch.write("input", file);
        scratch.ours("merge input").fails(&["input: ", message]);
    }
}

#[test]
fn a_claimed_size_allocates_nothing() {
    let scratch = Scratch::new();
    let merge = |file: &[u8]| {
        scratch.write("input", file);
        scratch.shell("ulimit -v 400000; \"$TOOL\" merge input")
    };
    let indexed = merge(&run(1)).quiet().stdout;
    for file in [run(1), indexed] {
        for (index, size) in
            (2..file.len() / 8).flat_map(|index| [(index, 1 << 31), (index, u64::MAX)])
        {
            assert!(
                matches!(
                    merge(&with_word(file.clone(), index, size)).status,
                    Some(0 | 1)
                ),
                "word {index}"
            );
        }
    }
    merge(text("f 1 99999999999999 1").as_bytes()).fails(&["truncated"]);
    let mut crowded = Func::new("f", 1, &[1]);
    crowded.sites = [(); 3].map(|()| vec![Vec::new(); 65_535]);
    merge(
        &Raw {
            flags: IR,
            value_blocks: false,
            ..RAW
        }
        .build(&vec![crowded; 10]),
    )
    .fails(&["too large"]);
    fs::File::create(scratch.path("huge"))
        .unwrap()
        .set_len(5 << 30)
        .unwrap();
    scratch
        .ours("merge huge")
        .fails(&["huge: too large", "4 GiB"]);
}

#[test]
fn a_raw_profile_is_never_overwritten() {
    let scratch = good_and_cut();
    symlink("good", scratch.path("link")).unwrap();
    for arguments in ["good -o good", "good -o link", "-o cut good", ". -o good"] {
        scratch
            .ours(&format!("merge {arguments}"))
            .fails(&["it is a raw profile"]);
    }
    assert_eq!(scratch.read("good"), run(1));
}

#[test]
fn an_output_inside_an_input_directory_is_not_counted_again() {
    let scratch = Scratch::new();
    scratch.write("runs/a", run(1));
    for _ in 0..2 {
        scratch.ours("merge runs -o ./runs/total").quiet();
        assert_eq!(scratch.merged("runs/total"), "f 1 1 1");
    }
}

#[test]
fn a_failed_or_killed_write_leaves_the_previous_file() {
    let scratch = Scratch::with(&[("runs/out", "previous")]);
    scratch.write("runs/a", RAW.build(&[Func::new("f", 1, &[1; 1000])]));
    // Past the file size limit a write fails, as on a full disk, or by default kills the process.
    let limited = "ulimit -c 0 -f 4; \"$TOOL\" merge runs -o runs/out";
    scratch
        .shell(&format!("trap '' XFSZ; {limited}"))
        .fails(&["cannot write runs/out"]);
    assert_eq!(fs::read_dir(scratch.path("runs")).unwrap().count(), 2);
    assert!(!matches!(scratch.shell(limited).status, Some(0 | 1)));
    assert_eq!(scratch.read("runs/out"), b"previous");
    scratch.ours("merge runs -o runs/out").quiet();
}

#[test]
fn an_output_keeps_its_link_and_its_permissions() {
    let scratch = good_and_cut();
    let mode = |name| {
        fs::metadata(scratch.path(name))
            .unwrap()
            .permissions()
            .mode()
            & 0o777
    };
    scratch
        .shell("umask 027; \"$TOOL\" merge good -o new")
        .quiet();
    assert_eq!(mode("new"), 0o640);
    scratch
        .shell("chmod 604 out; ln -s out link; \"$TOOL\" merge good -o link")
        .quiet();
    assert!(scratch.path("link").is_symlink());
    assert_eq!(
        (mode("out"), scratch.read("out")),
        (0o604, scratch.read("new"))
    );
}

#[test]
fn a_file_without_functions_is_empty_and_replaces_nothing() {
    let scratch = good_and_cut();
    scratch.write("header", "# IR level Instrum");
    scratch
        .ours("merge good header -o other")
        .warns(&["1 empty file", "header"]);
    scratch
        .ours("merge header cut --failure-mode=all -o out")
        .fails(&["no input holds a usable profile"]);
    assert_eq!(scratch.read("out"), b"previous");
}

#[test]
fn no_skipping_at_all_covers_a_file_without_a_size() {
    let scratch = Scratch::with(&[("runs/a", &text("f 1 1 1"))]);
    symlink("gone", scratch.path("runs/b")).unwrap();
    scratch
        .ours("merge runs --failure-mode=all --max-skipped=0 -o out")
        .fails(&["beyond --max-skipped=0"]);
}

#[test]
fn a_mismatch_counts_every_file_that_it_leaves_out() {
    let (stale, fresh) = (text("f 1 1 1"), text("f 1 2 1 1"));
    let scratch = Scratch::with(&[("a", &stale), ("b", &fresh), ("c", &fresh), ("d", &fresh)]);
    scratch
        .ours("merge a b c d -o out")
        .warns(&["f: in b, first seen in a; also in 2 more files"]);
}

#[test]
fn text_tells_of_targets_that_it_cannot_name() {
    let scratch = Scratch::with(&[("a", &text(":ir f 1 1 5 1 0 1 1 elsewhere:5"))]);
    scratch.ours("merge a -o indexed").quiet();
    scratch
        .ours("merge --text indexed")
        .warns(&["1 of the call targets"]);
}

#[test]
fn odd_spellings_drop_nothing() {
    let scratch = Scratch::with(&[("a", &text("f 1 1 1")), ("mixed", "# c\rf\r1\r1\r5\r\n")]);
    assert_eq!(scratch.merged("a mixed --no-function="), "f 1 1 6");
    scratch.write("#b", text("f 1 1 10"));
    scratch.write("bare", "a #b\n");
    scratch.write("quoted", "# inputs\na '#b'\n");
    scratch
        .ours("merge --text @bare")
        .fails(&["bare: line 1: a word starts with #"]);
    assert_eq!(scratch.merged("@quoted"), "f 1 1 11");
}

#[test]
fn written_text_cut_inside_its_last_count_is_truncated() {
    let scratch = Scratch::with(&[("cut", "f\n# Func Hash:\n1\n1\n12")]);
    scratch
        .ours("merge cut -o out")
        .fails(&["cut: line", "truncated"]);
    scratch.write("whole", "f\n# Func Hash:\n1\n1\n12\n  ");
    assert_eq!(scratch.merged("whole"), "f 1 1 12");
}

#[test]
fn running_out_of_memory_is_an_error() {
    let scratch = good_and_cut();
    for (name, head) in [("large", run(1)), ("core", b"\x7fELF".into())] {
        scratch.write(name, head);
        let file = fs::File::options().write(true).open(scratch.path(name));
        file.unwrap().set_len(1 << 30).unwrap();
    }
    let merge = |input| {
        scratch.shell(&format!(
            "ulimit -v 200000; \"$TOOL\" merge -j 1 --failure-mode=all good {input} -o out"
        ))
    };
    merge("large").fails(&["out of memory"]);
    assert_eq!(scratch.read("out"), b"previous");
    merge("core").warns(&["core: not a raw"]);
}
