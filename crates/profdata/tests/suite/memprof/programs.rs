//! Raw files that real programs wrote, against `llvm-profdata` and the compiler.

use instrlower_profdata::Reader;

use super::{first_word, shown, shown_by, word_at};
use crate::installed::Llvm;
use crate::invariants;
use crate::support::{Scratch, text};

const FLAGS: &str = "-O1 -gmlt -fdebug-info-for-profiling -fno-omit-frame-pointer \
    -fno-optimize-sibling-calls program.cpp";

/// Builds `program`, and runs it for the raw files `short` and `long`.
fn profiled(llvm: &Llvm, flags: &str) -> Scratch {
    let scratch = Scratch::with(&[("program.cpp", include_str!("program.cpp"))]);
    let arguments = format!("{FLAGS} -fmemory-profile -Wl,--build-id {flags} -o program");
    scratch.run(llvm.tool("clang++"), &arguments).succeeds();
    let script = "export MEMPROF_OPTIONS=log_path=raw; \
        ./program && mv raw.* short && ./program again && mv raw.* long";
    scratch.shell(script).succeeds();
    scratch
}

#[track_caller]
fn merge_both(scratch: &Scratch, llvm: &Llvm, arguments: &str) {
    let merge = format!("merge --profiled-binary program {arguments}");
    // From LLVM 20 on, each thread keeps only its first heap profile.
    let threads = if llvm.release < 20 { 1 } else { 2 };
    let theirs = format!("{merge} -j {threads} -o theirs");
    scratch.run(llvm.tool("llvm-profdata"), &theirs).succeeds();
    let ours = format!("{merge} --for-llvm={} -o ours", llvm.release);
    scratch.ours(&ours).succeeds();
}

#[track_caller]
fn assert_same_ir(scratch: &Scratch, llvm: &Llvm) {
    // An allocation is cold only if it lives for minutes, unless that limit is lifted.
    let [ours, theirs] = ["ours", "theirs"].map(|profile| {
        let arguments = format!(
            "{FLAGS} -fmemory-profile-use={profile} -mllvm -memprof-ave-lifetime-cold-threshold=0 \
            -S -emit-llvm -o -"
        );
        scratch.run(llvm.tool("clang++"), &arguments).quiet().text()
    });
    assert!(ours == theirs, "LLVM {}", llvm.release);
    assert!(ours.contains("!callsite"));
    // LLVM 17 marks none of this program's allocations, even from its own profile.
    assert!(llvm.release == 17 || ours.contains("!memprof") && ours.contains("\"cold\""));
}

/// Compares all but the histogram's address in LLVM's own memory.
#[track_caller]
fn assert_same_raw_show(scratch: &Scratch, llvm: &Llvm, file: &str) -> String {
    let arguments = format!("{file} --profiled-binary=program");
    let [ours, theirs] = [
        shown(scratch, &arguments),
        shown_by(llvm, scratch, &arguments),
    ]
    .map(|all| {
        let lines = all.lines().filter(|it| !it.contains("AccessHistogram:"));
        lines.collect::<Vec<_>>().join("\n")
    });
    assert_eq!(ours, theirs);
    ours
}

#[test]
fn llvm_22_gets_the_same_records_and_ir() {
    let Some(llvm) = Llvm::find(22) else { return };
    let scratch = profiled(&llvm, "");
    let raw = assert_same_raw_show(&scratch, &llvm, "long");
    assert!(raw.contains("_ZN4Pool4takeEi") && raw.contains("Inline: 1"));
    scratch.write("counters", text(":ir f 1 2 3 4"));
    for arguments in [
        "long counters",
        "long short --memprof-version=2",
        "long short --memprof-version=4 --memprof-full-schema",
    ] {
        merge_both(&scratch, &llvm, arguments);
        let expected = shown_by(&llvm, &scratch, "theirs");
        assert_eq!(shown_by(&llvm, &scratch, "ours"), expected, "{arguments}");
        assert_same_ir(&scratch, &llvm);
    }
}

#[test]
fn llvm_19_gets_the_same_records_and_ir_in_each_of_its_versions() {
    let Some(llvm) = Llvm::find(19) else { return };
    let scratch = profiled(&llvm, "");
    let mut printed = Vec::new();
    for version in ["", "=1", "=2", "=3"] {
        let option = version.replace('=', "--memprof-version=");
        merge_both(
            &scratch,
            &llvm,
            &format!("long --memprof-full-schema {option}"),
        );
        let versions = ["ours", "theirs"].map(|file| first_word(&scratch.read(file)).min(4));
        assert_eq!(versions[0], versions[1]);
        assert_same_ir(&scratch, &llvm);
        printed.extend(["ours", "theirs"].map(|file| shown(&scratch, file)));
    }
    assert!(printed.iter().all(|yaml| *yaml == printed[0]));
    // Only in its first two versions does LLVM keep the call sites that are new in a later input.
    merge_both(&scratch, &llvm, "short long");
    assert_same_ir(&scratch, &llvm);

    scratch.write("older", as_version_3(&scratch.read("short")));
    let [older, short] = ["older", "short"].map(|file| {
        let arguments = format!("merge {file} --profiled-binary=program --for-llvm=19");
        scratch.ours(&arguments).quiet().stdout
    });
    assert!(older == short);
}

#[test]
fn the_other_releases_get_the_same_records_and_ir() {
    for llvm in [17, 18, 20, 21].into_iter().filter_map(Llvm::find) {
        let scratch = profiled(&llvm, "");
        let versions: &[&str] = match llvm.release {
            ..20 => &[""],
            20 => &["", "=2"],
            _ => &["", "=2", "=4"],
        };
        for version in versions {
            let option = version.replace('=', "--memprof-version=");
            merge_both(&scratch, &llvm, &format!("long {option}"));
            assert_same_ir(&scratch, &llvm);
            let [ours, theirs] = ["ours", "theirs"].map(|file| shown(&scratch, file));
            assert_eq!(ours, theirs, "LLVM {} {option}", llvm.release);
        }
    }
}

/// A raw file of version 4 as LLVM 18 would write it, without the histogram's two fields.
fn as_version_3(raw: &[u8]) -> Vec<u8> {
    const ID_AND_BLOCK: usize = 8 + 144;
    let (blocks, stacks) = (word_at(raw, 32) as usize, word_at(raw, 40) as usize);
    let mut older = raw[..blocks + 8].to_vec();
    older[8] = 3;
    for block in raw[blocks + 8..stacks].chunks_exact(ID_AND_BLOCK) {
        older.extend(&block[..ID_AND_BLOCK - 12]);
    }
    older.resize(stacks, 0);
    older.extend(&raw[stacks..]);
    older
}

#[test]
fn histograms_and_other_forms_of_debug_information() {
    let Some(llvm) = Llvm::find(22) else { return };
    let scratch = profiled(
        &llvm,
        "-mllvm -memprof-histogram -g -gsplit-dwarf -fdebug-types-section -gz -no-pie",
    );
    let raw = assert_same_raw_show(&scratch, &llvm, "short");
    assert!(raw.contains("AccessHistogramValues: 255 255"), "{raw}");
    let arguments = "short --profiled-binary=program";
    let expected = shown(&scratch, arguments);
    // The binary gets zstd. As with GCC, the unit is then not in the first section of its name.
    let objcopy = llvm.tool("llvm-objcopy");
    let script = format!(
        "set -e; edit() {{ {} \"$@\"; }}; units=.debug_info.dwo; : >empty
        for file in program *.dwo; do edit --decompress-debug-sections $file; done
        edit --compress-debug-sections=zstd program
        edit --dump-section $units=units *.dwo
        edit --update-section $units=empty *.dwo
        edit --add-section $units=units *.dwo",
        objcopy.display()
    );
    scratch.shell(&script).succeeds();
    assert_eq!(shown(&scratch, arguments), expected);
    scratch.shell("rm *.dwo").succeeds();
    scratch
        .ours("merge short --profiled-binary=program")
        .fails(&[
            "short: the profiled binary program: its debug file",
            ".dwo: No such file",
        ]);
}

#[test]
fn a_wrong_binary_and_a_cut_file_are_named() {
    let Some(llvm) = Llvm::find(22) else { return };
    let scratch = profiled(&llvm, "");
    let (program, raw) = (scratch.read("program"), scratch.read("short"));
    scratch.write("half", &program[..program.len() / 2]);
    scratch.write("cut", &raw[..raw.len() - 9]);
    scratch.write(
        "listing",
        shown(&scratch, "short --profiled-binary=program"),
    );
    for arguments in [
        "--strip-debug program stripped",
        "-R .note.gnu.build-id program nameless",
    ] {
        scratch.run(llvm.tool("llvm-objcopy"), arguments).succeeds();
    }
    let mut other = program;
    let id = memchr::memmem::find(&other, b"\x03\0\0\0GNU\0").unwrap() + 8;
    other[id] ^= 1;
    scratch.write("other", other);
    for (binary, cause) in [
        ("absent", "No such file"),
        ("/dev/null", "it is not a regular file"),
        ("program.cpp", "it is not a 64-bit little-endian ELF file"),
        ("half", "it is truncated or damaged"),
        ("nameless", "it has no build ID"),
        ("stripped", "it has no debug information"),
        ("other", "it did not write this profile"),
    ] {
        let message = format!("the profiled binary {binary}: {cause}");
        let arguments = format!("merge short --profiled-binary {binary} -o out");
        scratch.ours(&arguments).fails(&[&message]);
    }
    for (arguments, message) in [
        ("cut -o out", "cut: truncated in the MemProf call stacks"),
        (
            "listing -o out",
            "listing: line 9: this is a printed listing",
        ),
        ("long -o short", "it is a raw profile"),
        ("long -o program", "both the profiled binary and the output"),
    ] {
        let arguments = format!("merge --profiled-binary program {arguments}");
        scratch.ours(&arguments).fails(&[message]);
    }
    scratch
        .ours("merge short -o out")
        .fails(&["short: ", "build ID: ", "--profiled-binary"]);
    assert!(!scratch.path("out").exists());
    scratch
        .ours("merge cut short --profiled-binary program --failure-mode=all -o out")
        .warns(&["skipped 1 of 2"]);

    let reader = Reader::with_profiled_binary(scratch.path("program")).unwrap();
    for size in 1..raw.len() {
        let error = reader.parse(&raw[..size]).unwrap_err().to_string();
        assert!(error.starts_with("truncated in the "), "{size}: {error}");
    }
    invariants::check_input(|_| reader.parse(&raw).ok());
}
