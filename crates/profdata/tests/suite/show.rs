//! The `show` command.

use instrlower_profdata::NameHash;
use serde_json::{Value, json};

use crate::installed::Llvm;
use crate::model::{Func, IR};
use crate::raw_builder::{RAW, Raw};
use crate::support::{Scratch, profiles};

const VALUES: &str = ":ir main 7 2 40 2 2 0 2 2 _Z4workv:30 main:10 0 1 1 1 16:5 _Z4workv 9 1 30";

#[track_caller]
pub fn assert_same_show(scratch: &Scratch, llvm: &Llvm, file: &str) {
    for options in [
        "--topn=3 --detailed-summary --binary-ids --profile-version --temporal-profile-traces",
        "--all-functions --counts --ic-targets --memop-sizes --show-vtables",
        "-function=ma --showcs --detailed-summary --detailed-summary-cutoffs=901000,5",
        "-function a -memop-sizes",
        "--covered",
        "--text --all-functions",
        "--text --function=ma --covered",
        "--all-functions --value-cutoff=6 --topn=2 --hot-func-list --ic-targets",
        "--list-below-cutoff --value-cutoff=35 --hot-func-list",
    ] {
        let arguments = format!("show {options} {file}");
        let theirs = scratch
            .run(llvm.tool("llvm-profdata"), &arguments)
            .succeeds()
            .text();
        assert_eq!(
            scratch.ours(&arguments).quiet().text(),
            theirs,
            "{arguments}"
        );
    }
}

#[test]
fn the_layout_is_llvms() {
    let Some(llvm) = Llvm::find(22) else { return };
    let marks = format!(
        "z 1 2 5 1 main 2 3 5 0 2 hot 1 1 {} warm 1 2 {} 4 idle 0x10 1 0",
        u64::MAX,
        u64::MAX - 1
    );
    let scratch = profiles(&[("values", VALUES), ("marks", &marks)]);
    for file in ["values", "marks"] {
        assert_same_show(&scratch, &llvm, file);
        scratch.ours(&format!("merge {file} -o indexed")).quiet();
        assert_same_show(&scratch, &llvm, "indexed");
    }
}

#[test]
fn json_has_the_selected_functions_and_all_their_data() {
    let shown = profiles(&[("a", VALUES)])
        .ours("show --json --demangle --function=main --topn=1 a")
        .quiet();
    let expected = json!({
        "format": "text",
        "version": null,
        "kinds": ["ir_instrumentation"],
        "binary_ids": [],
        "summary": { "functions": 2, "counters": 3, "max_function_count": 40, "max_internal_count": 2, "total_count": 72 },
        "top": [{ "name": "main", "max_count": 40 }],
        "functions": [{
            "name": "main",
            "hash": "0x0000000000000007",
            "counters": [40, 2],
            "call_targets": [[{ "name": "work()", "count": 30 }, { "name": "main", "count": 10 }], []],
            "memory_operation_sizes": [[{ "size": 16, "count": 5 }]],
        }],
    });
    assert_eq!(
        serde_json::from_slice::<Value>(&shown.stdout).unwrap(),
        expected
    );
}

#[test]
fn demangling_covers_cpp_rust_and_local_names() {
    let scratch = profiles(&[(
        "a",
        "f 1 1 1 a.cc;_ZN2ns1gEi 1 1 1 _RNvCs1234_5crate4main 1 1 1 _ZN3old4name17h0123456789abcdefE 1 1 1",
    )]);
    assert_eq!(
        scratch.ours("show --covered --demangle a").quiet().text(),
        "f\na.cc;ns::g(int)\ncrate::main\nold::name\n"
    );
    assert!(
        scratch
            .ours("show --demangle --function=ns::g a")
            .quiet()
            .text()
            .contains("Functions shown: 1")
    );
}

#[test]
fn a_bad_file_is_named_and_an_input_is_not_overwritten() {
    let scratch = profiles(&[("cut", "f 1 2 1"), ("a", "f 1 1 1")]);
    scratch.ours("show cut").fails(&["cut: line 5: truncated"]);
    scratch
        .ours("show a -o ./a")
        .fails(&["both the input and the output"]);
}

#[test]
fn memory_does_not_grow_with_the_output() {
    // A long name that many sites call makes 100 MB of output from a profile of 200 kB.
    let (callee, sites) = ("f".repeat(20_000), 5_000);
    let mut function = Func::new(&callee, 1, &[1]);
    function.sites[0] = vec![vec![(NameHash::of(callee.as_bytes()).0, 1)]; sites];
    let scratch = Scratch::new();
    scratch.write("a", Raw { flags: IR, ..RAW }.build(&[function]));
    for layout in ["--json", "--ic-targets"] {
        let show = format!("\"$TOOL\" show --all-functions {layout} a");
        let size = scratch
            .shell(&format!("ulimit -v 50000; {show} | wc -c"))
            .quiet();
        assert!(size.text().trim().parse::<usize>().unwrap() > callee.len() * sites);
    }
}
