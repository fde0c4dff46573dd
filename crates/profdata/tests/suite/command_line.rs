//! The ways to spell a merge, and files as people save them.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use crate::model::Func;
use crate::raw_builder::RAW;
use crate::support::{Scratch, profiles, text};

fn two_runs() -> Scratch {
    profiles(&[("a", "f 1 1 1 idle 1 1 0"), ("b", "f 1 1 10 idle 1 1 0")])
}

pub fn saved_in_many_ways(clean: &str) -> Vec<Vec<u8>> {
    let utf16 = format!("\u{feff}{clean}")
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    let endings = ["\r\n", "\r", " \t\n", "\n\n  \n"].map(|ending| clean.replace('\n', ending));
    let others = [
        format!("\u{feff}{clean}"),
        format!("\n# note\n{clean}"),
        clean.trim_end().into(),
    ];
    endings
        .into_iter()
        .chain(others)
        .map(String::into_bytes)
        .chain([utf16])
        .collect()
}

#[test]
fn llvms_spellings_of_options() {
    let scratch = two_runs();
    scratch.write("list", "a\nb\n");
    scratch.write("words", "-sparse @more\n");
    scratch.write("more", "'a' \"b\" -o\nout\n");
    for arguments in [
        "-sparse a b -o out",
        "a --sparse=true b --output=out -instr -binary",
        "a b -sparse=1 -output out -j2",
        "-sparse -o=out --o out -j 2 -j=2 --num-threads=2 -num-threads 2 -- a b",
        "-sparse -f list -o out -failure-mode all",
        "--sparse=false --sparse -input-files=list -o out --text --binary",
        "@words",
    ] {
        scratch.ours(&format!("merge {arguments}")).quiet();
        assert!(
            scratch.read("out").starts_with(b"\xfflprofi"),
            "{arguments}"
        );
        assert_eq!(scratch.merged("out"), "f 1 1 11", "{arguments}");
        std::fs::remove_file(scratch.path("out")).unwrap();
    }
    assert_eq!(scratch.merged("-sparse=false a"), "f 1 1 1 idle 1 1 0");
}

#[test]
fn mistakes_are_named() {
    let scratch = two_runs();
    scratch.write("loop", "@loop");
    scratch.write("list", "a\nx,b\n");
    scratch.write("raw", RAW.build(&[]));
    for (arguments, message) in [
        ("a -fast", "--fast"),
        ("a -o", "--output"),
        ("a -sample", "sample profiles are not supported"),
        ("a --debug-info=program", "correlated"),
        ("a --function=(", "--function"),
        ("a --max-skipped=101", "0 to 100"),
        ("--weighted-input=0,a", "found \"0\""),
        ("-f list", "list: line 2: wanted a weight"),
        ("-f raw", "raw: wanted a list in text"),
        ("@loop", "include itself"),
        ("@absent", "absent: No such file"),
        ("a absent --failure-mode=warn", "absent: No such file"),
        ("a -o absent/out", "there is no directory absent"),
        ("- -", "only once"),
        ("", "no input files"),
    ] {
        scratch
            .ours(&format!("merge {arguments}"))
            .fails(&[message]);
    }
}

#[test]
fn standard_streams_and_pipes() {
    let scratch = two_runs();
    for script in [
        "printf 'a\\nb\\n' | \"$TOOL\" merge -sparse -text -f - -o -",
        "\"$TOOL\" merge a -o - | \"$TOOL\" merge -sparse -text - b",
        "\"$TOOL\" merge -sparse -text <(cat a) b -o /dev/stdout",
    ] {
        assert_eq!(
            scratch.shell(script).quiet().fields(),
            "f 1 1 11",
            "{script}"
        );
    }
}

#[test]
fn directories_weights_and_filters() {
    let scratch = profiles(&[("runs/a", "f 1 1 1 g 1 1 1"), ("runs/deep/b,c", "f 1 1 10")]);
    scratch.write("list", "100, runs/a\nruns/deep/b,c\n");
    std::os::unix::fs::symlink("..", scratch.path("runs/deep/loop")).unwrap();
    assert_eq!(
        scratch.merged("--weighted-input 2,runs"),
        "f 1 1 22 g 1 1 2"
    );
    assert_eq!(scratch.merged("-f list"), "f 1 1 110 g 1 1 100");
    assert_eq!(
        scratch
            .ours("merge -text runs -function f|g -no-function=^f$")
            .succeeds()
            .fields(),
        "g 1 1 1"
    );
}

#[test]
fn an_indexed_output_may_be_an_input() {
    let scratch = two_runs();
    scratch.ours("merge -sparse a -o total").quiet();
    scratch.ours("merge -sparse total b -o total").quiet();
    assert_eq!(scratch.merged("total"), "f 1 1 11");
}

#[test]
fn text_files_read_alike_however_they_were_saved() {
    let fields = ":ir :temporal_prof_traces 1 1 1 f, f 16 2 3 4 $1 0x5 2 0 1 1 f:2 1 1 1 8:1";
    let scratch = two_runs();
    for file in saved_in_many_ways(&text(fields)) {
        scratch.write("profile", file);
        assert_eq!(scratch.merged("profile"), fields);
    }
    for (clean, arguments) in [
        ("a\n2,b\n", "-f saved"),
        ("a\n--weighted-input 2,b\n", "@saved"),
    ] {
        for file in saved_in_many_ways(clean) {
            scratch.write("saved", file);
            assert_eq!(scratch.merged(arguments), "f 1 1 21 idle 1 1 0");
        }
    }
}

#[test]
fn odd_names_survive_both_formats() {
    let names: [&[u8]; 7] = [
        b"$1",
        b"$s4main3fooyyF",
        b"-[View draw:]",
        b"1",
        b"404",
        b":ir",
        b"caf\xe9.c;\xff",
    ];
    let functions = names.map(|name| Func {
        name: name.into(),
        ..Func::new("", 1, &[1])
    });
    let scratch = Scratch::new();
    scratch.write(OsStr::from_bytes(b"r\xe9w"), RAW.build(&functions));
    scratch.write("list", b"r\xe9w\n");
    scratch.ours("merge -f list -text -o text").quiet();
    scratch.ours("merge text -o indexed").quiet();
    let listed = scratch.ours("show --covered indexed").quiet().stdout;
    let mut listed: Vec<_> = listed
        .trim_ascii_end()
        .split(|&byte| byte == b'\n')
        .collect();
    listed.sort_unstable();
    assert_eq!(listed, names);

    scratch.write("raw", RAW.build(&[Func::new("two\nlines", 1, &[1])]));
    scratch
        .ours("merge raw -text")
        .fails(&["cannot hold the name \"two\\nlines\""]);
}

#[test]
fn the_progress_bar_needs_a_long_merge_and_a_terminal() {
    let scratch = two_runs();
    if std::process::Command::new("script")
        .arg("--version")
        .output()
        .is_err()
    {
        return crate::installed::skip("script, to give the tool a terminal");
    }
    scratch.write("slow", "\"$TOOL\" merge a <(sleep 0.8; cat b) -o out\n");
    let on_terminal = |command: &str| {
        scratch
            .shell(&format!("TERM=xterm script -qec '{command}' /dev/null"))
            .text()
    };
    assert!(on_terminal("bash slow").contains("/2 files"));
    assert_eq!(on_terminal("\"$TOOL\" merge a b -o out"), "");
    assert!(on_terminal("\"$TOOL\" merge a b").contains("name a file with -o"));
    scratch.shell("bash slow").quiet();
}
