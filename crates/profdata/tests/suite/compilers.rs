//! Real programs from real compilers: our output must serve their `llvm-cov` and their PGO.

use std::process::Command;

use crate::installed::{Llvm, skip_outside_ci};
use crate::oracle::assert_same_merge;
use crate::show::assert_same_show;
use crate::support::{Outcome, Scratch, TOOL};

/// No function has enough control flow for an MD5 hash.
const TINY: &str = "int main(int argc, char **argv) { return argc > 5; }\n";

/// Functions that each have their own MD5 hash, an indirect call, a `memcpy` and a decision.
fn large() -> String {
    let mut source = String::from("#include <string.h>\nchar from[64], to[64];\n");
    for number in 0..12 {
        let branches = "if (x % 3 == 1) x += 2; else x *= 5; ".repeat(3 + number);
        source += &format!("int f{number}(unsigned x) {{ {branches} return x > 9 && x & 4; }}\n");
    }
    let table: String = (0..12).map(|number| format!("f{number}, ")).collect();
    source
        + &format!(
            "int (*volatile table[])(unsigned) = {{ {table} }};
         int main(int argc, char **argv) {{
           for (int i = 0; i < 40 * argc; i++) memcpy(to, from, table[i % 12](i) + i % 3);
         }}\n"
        )
}

const VIRTUAL_CALLS: &str = "
struct Shape { virtual int sides() = 0; };
struct Square : Shape { int sides() override { return 4; } };
struct Triangle : Shape { int sides() override { return 3; } };
int main() {
  Square square; Triangle triangle; Shape *volatile shapes[] = { &square, &triangle, &square };
  int total = 0;
  for (int i = 0; i < 9; i++) total += shapes[i % 3]->sides();
  return total != 33;
}";

const RUST: &str = "
fn collatz(n: u64) -> u64 { if n % 2 == 0 { n / 2 } else { 3 * n + 1 } }
fn main() { println!(\"{}\", (0..std::env::args().count() as u64 * 9).map(collatz).sum::<u64>()); }
#[test] fn halves() { assert_eq!(collatz(4), 2); }
";

/// Runs `program` twice, leaving the raw profiles `1` and `2`.
fn run_twice(scratch: &Scratch, pattern: &str) {
    for (name, arguments) in [("1", ""), ("2", "again")] {
        let mut program = scratch.command(scratch.path("program"), arguments);
        Outcome::of(program.env("LLVM_PROFILE_FILE", format!("{pattern}{name}"))).quiet();
    }
}

fn profile(llvm: &Llvm, source: &str, flags: &str, pattern: &str) -> Scratch {
    let scratch = Scratch::with(&[("program.c", source)]);
    scratch
        .run(
            llvm.tool("clang"),
            &format!("-Wl,--build-id {flags} program.c -o program"),
        )
        .succeeds();
    run_twice(&scratch, pattern);
    scratch
}

/// Merges with no word on the version into `ours`, and with LLVM into `theirs`.
fn merge_both_ways(scratch: &Scratch, llvm: &Llvm) {
    if llvm.release >= 17 {
        assert_same_merge(scratch, llvm, "1 2");
    }
    scratch
        .run(llvm.tool("llvm-profdata"), "merge 1 2 -o theirs")
        .quiet();
    let messages = scratch.ours("merge 1 2 -o ours").succeeds().stderr;
    assert!(
        messages
            .lines()
            .all(|line| llvm.release <= 17 && line.contains("binary ids")),
        "{messages}"
    );
}

/// Runs a tool on each merge, for which `{}` stands. It must say the same, with `proof` in it.
#[track_caller]
fn assert_same_use(
    scratch: &Scratch,
    tool: impl AsRef<std::ffi::OsStr>,
    arguments: &str,
    proof: &str,
) {
    let [ours, theirs] = ["ours", "theirs"].map(|merge| {
        scratch
            .run(&tool, &arguments.replace("{}", merge))
            .quiet()
            .text()
    });
    assert_eq!(ours, theirs);
    assert!(ours.contains(proof), "wanted {proof:?} in:\n{ours}");
}

const USE: &str =
    "-Werror -Wprofile-instr-out-of-date -Wprofile-instr-missing -S -emit-llvm -o - program.c";

#[test]
fn front_end_profiles_serve_coverage_and_pgo() {
    for llvm in Llvm::each(16..=22) {
        for source in [TINY.into(), large()] {
            let scratch = profile(
                &llvm,
                &source,
                "-fprofile-instr-generate -fcoverage-mapping",
                "",
            );
            merge_both_ways(&scratch, &llvm);
            assert_same_use(
                &scratch,
                llvm.tool("llvm-cov"),
                "export -format=lcov program -instr-profile={}",
                "FNDA:2,main",
            );
            assert_same_use(
                &scratch,
                llvm.tool("clang"),
                &format!("-fprofile-instr-use={{}} {USE}"),
                "function_entry_count\", i64 2}",
            );
        }
    }
}

#[test]
fn ir_profiles_serve_pgo() {
    for llvm in Llvm::each(16..=22) {
        for (source, proof) in [
            (TINY.into(), "function_entry_count\", i64 2}"),
            (large(), "!\"VP\""),
        ] {
            let scratch = profile(&llvm, &source, "-O1 -fprofile-generate", "");
            merge_both_ways(&scratch, &llvm);
            assert_same_use(
                &scratch,
                llvm.tool("clang"),
                &format!("-O1 -fprofile-use={{}} {USE}"),
                proof,
            );
        }
    }
}

#[test]
fn mcdc_bitmaps_serve_coverage() {
    for llvm in Llvm::each(18..=22) {
        let scratch = profile(
            &llvm,
            &large(),
            "-fprofile-instr-generate -fcoverage-mapping -fcoverage-mcdc",
            "",
        );
        merge_both_ways(&scratch, &llvm);
        assert_same_use(
            &scratch,
            llvm.tool("llvm-cov"),
            "show -show-mcdc program -instr-profile={}",
            "-Pair: covered",
        );
    }
}

#[test]
fn special_kinds_of_instrumentation_match_llvm() {
    let Some(llvm) = Llvm::find(22) else { return };
    for flags in [
        "-fprofile-generate -mllvm -pgo-instrument-entry -mllvm -pgo-instrument-loop-entries",
        "-fprofile-generate -mllvm -pgo-temporal-instrumentation",
        "-fprofile-generate -mllvm -pgo-block-coverage -mllvm -pgo-temporal-instrumentation",
        "-fprofile-generate -mllvm -pgo-function-entry-coverage",
        "-fcs-profile-generate",
        "-fprofile-instr-generate -fprofile-continuous",
    ] {
        let scratch = profile(&llvm, &large(), &format!("-O1 {flags}"), "");
        assert_same_merge(&scratch, &llvm, "1 --weighted-input=3,2");
        assert_same_show(&scratch, &llvm, "1");
        assert_same_show(&scratch, &llvm, "ours");
    }
}

#[test]
fn vtables_keep_their_names_on_request() {
    let Some(llvm) = Llvm::find(22) else { return };
    let flags =
        "--driver-mode=g++ -xc++ -O1 -fprofile-generate -mllvm -enable-vtable-value-profiling";
    let scratch = profile(&llvm, VIRTUAL_CALLS, flags, "");
    assert_same_merge(&scratch, &llvm, "1 2");
    scratch
        .ours("merge --keep-vtable-symbols 1 2 -o ours")
        .quiet();
    let text = scratch
        .run(
            llvm.tool("llvm-profdata"),
            "merge --keep-vtable-symbols --text ours",
        )
        .quiet()
        .fields();
    assert!(text.contains("_ZTV6Square:12 _ZTV8Triangle:6"), "{text}");
    assert_eq!(scratch.merged("--keep-vtable-symbols ours"), text);
    assert_same_show(&scratch, &llvm, "ours");
}

#[test]
fn a_continuous_ir_profile_merges_and_is_used_quietly() {
    let Some(llvm) = Llvm::find(22) else { return };
    let scratch = profile(
        &llvm,
        &large(),
        "-O1 -fprofile-generate -fprofile-continuous",
        "%c",
    );
    scratch
        .run(llvm.tool("llvm-profdata"), "merge 1 2 -o theirs")
        .fails(&[]);
    scratch
        .ours("merge 1 2 -o ours")
        .warns(&["2 files", "continuous mode"]);
    let optimised = scratch
        .run(llvm.tool("clang"), &format!("-O1 -fprofile-use=ours {USE}"))
        .quiet();
    assert!(optimised.text().contains("function_entry_count\", i64 2}"));
}

#[test]
fn correlated_profiles_are_refused() {
    let Some(llvm) = Llvm::find(22) else { return };
    for mode in ["debug-info", "binary"] {
        let scratch = profile(
            &llvm,
            TINY,
            &format!("-g -fprofile-generate -mllvm -profile-correlate={mode}"),
            "",
        );
        scratch
            .ours("merge 1 -o ours")
            .fails(&["1: correlated raw profiles"]);
    }
}

fn llvm_of_rustc() -> Option<Llvm> {
    let version = Outcome::of(Command::new("rustc").arg("-vV"))
        .succeeds()
        .text();
    let (_, release) = version.split_once("LLVM version: ").unwrap();
    Llvm::find(release[..2].parse().unwrap())
}

#[test]
fn rust_profiles_serve_coverage_and_pgo() {
    let Some(llvm) = llvm_of_rustc() else { return };
    for source in ["fn main() {}", RUST] {
        let scratch = Scratch::with(&[("program.rs", source)]);
        scratch
            .run("rustc", "-Cinstrument-coverage program.rs")
            .quiet();
        run_twice(&scratch, "");
        merge_both_ways(&scratch, &llvm);
        scratch.ours("merge --for-llvm 22 1 2").quiet();
        assert_same_use(
            &scratch,
            llvm.tool("llvm-cov"),
            "export -format=lcov program -instr-profile={}",
            "FNDA:2,",
        );

        scratch
            .run("rustc", "-O -Cprofile-generate program.rs")
            .quiet();
        run_twice(&scratch, "");
        merge_both_ways(&scratch, &llvm);
        let optimise = "-O -Cprofile-use={} -Cllvm-args=-pgo-warn-missing-function --emit=llvm-ir=- program.rs";
        assert_same_use(
            &scratch,
            "rustc",
            optimise,
            "function_entry_count\", i64 2}",
        );
    }
}

#[test]
fn cargo_llvm_cov_gives_the_same_report() {
    let Some(llvm) = llvm_of_rustc() else { return };
    if Command::new("cargo-llvm-cov").output().is_err() {
        return skip_outside_ci("cargo-llvm-cov");
    }
    let manifest = "[package]\nname = \"collatz\"\nedition = \"2021\"\n[workspace]\n";
    let scratch = Scratch::with(&[("Cargo.toml", manifest), ("src/main.rs", RUST)]);
    let [(ours, log), (theirs, _)] = [TOOL.into(), llvm.tool("llvm-profdata")].map(|profdata| {
        let mut cargo =
            scratch.command("cargo", "llvm-cov --offline --lcov --output-path report -v");
        cargo
            .env("LLVM_PROFDATA", profdata)
            .env("LLVM_COV", llvm.tool("llvm-cov"));
        let log = Outcome::of(cargo.env("CARGO_TARGET_DIR", scratch.path("target")))
            .succeeds()
            .stderr;
        (String::from_utf8(scratch.read("report")).unwrap(), log)
    });
    assert!(log.contains(&format!("{TOOL} merge")), "{log}");
    assert!(ours.contains("DA:2,1\n"), "{ours}");
    assert_eq!(ours, theirs);
}
