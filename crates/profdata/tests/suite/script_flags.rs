//! The options of `merge` that list inputs and that rename and select functions, and those of
//! `llvm-profdata` that are refused.

use crate::command_line::saved_in_many_ways;
use crate::installed::Llvm;
use crate::model::Func;
use crate::oracle::assert_same_merge;
use crate::raw_builder::RAW;
use crate::support::{Scratch, profiles};

#[test]
fn the_dumped_list_has_weights_and_the_files_of_directories() {
    let scratch = profiles(&[("a", "not a profile"), ("d/b", ""), ("d/c", "")]);
    scratch.write("list", "7,a\n");
    let arguments = "merge -dump-input-file-list -f list --weighted-input=3,d a -o out";
    let dumped = scratch.ours(arguments).quiet().text();
    assert_eq!(dumped, "1,a\n3,d/b\n3,d/c\n7,a\n");
    assert!(!scratch.path("out").exists());
    if let Some(llvm) = Llvm::find(22) {
        // LLVM takes a directory's files in the file system's order.
        std::fs::remove_file(scratch.path("d/c")).unwrap();
        let theirs = scratch.run(llvm.tool("llvm-profdata"), arguments);
        assert_eq!(scratch.ours(arguments).text(), theirs.succeeds().text());
    }
}

#[test]
fn renamed_functions_merge_as_in_llvm() {
    let Some(llvm) = Llvm::find(22) else { return };
    let scratch = profiles(&[("text", "new 1 1 100 x 5 1 1 y 5 1 2 other 9 1 4")]);
    let run = [Func::new("old", 1, &[1]), Func::new("kept", 2, &[2, 3])];
    scratch.write("raw", RAW.build(&run));
    scratch.write("names", "old new\nx y\ny x\nother new\nabsent kept\n");
    assert_same_merge(&scratch, &llvm, "-r names raw text raw raw raw");
}

#[test]
fn a_remapping_file_reads_alike_however_it_was_saved() {
    let scratch = profiles(&[("a", "f 1 1 1 g 1 1 2 h 1 1 4")]);
    for file in saved_in_many_ways("f x\ng\tx\n") {
        scratch.write("names", file);
        let merged = scratch.merged("a --remapping-file=names");
        assert_eq!(merged, "h 1 1 4 x 1 1 3");
    }
    scratch.write("names", "f x\nf y\n");
    let outcome = scratch.ours("merge --text a -r names");
    let merged = outcome.warns(&["names: line 2 is ignored"]).fields();
    assert_eq!(merged, "g 1 1 2 h 1 1 4 x 1 1 1");
    scratch
        .ours("merge a -r names -o names")
        .fails(&["both the remapping file and the output"]);
    scratch.write("names", "f x\nname f x\n");
    scratch
        .ours("merge a -r names")
        .fails(&["names: line 2: wanted two words"]);
}

#[test]
fn filters_take_msvc_names_and_warn_where_posix_differs() {
    let scratch = profiles(&[("a", "?f@@YAX$Z 1 1 1 a1 1 1 1 ad 1 1 1 a.b 1 1 1")]);
    let kept = |filter: &str| scratch.ours(&format!("merge --text a {filter}")).succeeds();
    for (filter, names, warning) in [
        ("--function=?f@@YAX$Z", "?f@@YAX$Z", None),
        ("--no-function=?f@", "a.b a1 ad", None),
        (r"--function=^a\.[]b?*]$", "a.b", None),
        ("--function=a[[:digit:]]+", "a1", None),
        (r"--function=a\\d|\??1", "a1", None),
        (r"--function=a\d", "a1", Some(r"\d is only the character")),
        (r"--no-function=[\w]$", "", Some("includes the backslash")),
        ("--function=(?i)AD", "ad", Some("(? is an error")),
        ("--no-function=ad|", "", Some("an empty alternative")),
        ("--no-function=|ad", "", Some("an empty alternative")),
        ("--function=^a(|d)$", "ad", Some("an empty alternative")),
        ("--function=ad++", "ad", Some("++ is an error")),
        (r"--function=^(ad{1,2}|\|)$", "ad", None),
    ] {
        let outcome = kept(filter);
        assert_eq!(outcome.fields().replace(" 1 1 1", ""), names, "{filter}");
        match warning {
            Some(warning) => drop(outcome.warns(&["POSIX", warning])),
            None => assert!(!outcome.stderr.contains("warning"), "{filter}"),
        }
    }
    for (pattern, in_posix) in [
        (r"(d)\1", r"\1 is a back-reference"),
        ("{lambda", "{ is an ordinary character"),
        ("operator[[]", "[[] has no nested classes"),
    ] {
        let arguments = format!("merge a --function={pattern}");
        scratch.ours(&arguments).fails(&[in_posix]);
    }
}

#[test]
fn each_option_of_llvms_is_known_or_is_refused_and_documented() {
    let Some(llvm) = Llvm::find(22) else { return };
    let manual = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/writer.md");
    let manual = std::fs::read_to_string(manual).unwrap();
    let (_, table) = manual.split_once("## What is not supported").unwrap();
    let scratch = Scratch::new();
    for command in ["merge", "show", "overlap"] {
        let arguments = format!("{command} --help-hidden");
        let help = scratch.run(llvm.tool("llvm-profdata"), &arguments).text();
        let options: Vec<_> = (help.lines())
            .filter_map(|line| line.trim().split([' ', '=']).next())
            .filter(|word| word.starts_with('-'))
            .collect();
        assert!(options.len() > 10, "{help}");
        for option in options {
            let message = scratch.ours(&format!("{command} {option}")).stderr;
            assert!(!message.contains("unexpected"), "{command}: {message}");
            assert_eq!(
                message.contains("not supported"),
                table.contains(&format!("`{option}`")),
                "{command} {option}: {message}"
            );
        }
    }
    scratch
        .ours("show a -hot-func-list -profile-summary-cutoff-hot=900000")
        .fails(&["--profile-summary-cutoff-hot: libLLVM's internal options are not supported"]);
    scratch
        .ours("order a")
        .fails(&["order: this command is not supported"]);
}
