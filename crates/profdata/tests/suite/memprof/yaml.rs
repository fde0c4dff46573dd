//! Heap profiles from YAML: every version of the section, merging, and the choice of a version.

use std::fmt::Write;

use super::{EVERYTHING, first_word, shown, shown_by};
use crate::command_line::saved_in_many_ways;
use crate::installed::Llvm;
use crate::invariants;
use crate::support::{Scratch, text};

/// Records whose stacks share frames in every way, and whose GUIDs share buckets.
fn random_profile(seed: u64, records: u64) -> String {
    let stack = |seed| {
        let mut random = fastrand::Rng::with_seed(seed);
        let frames = (0..random.usize(1..6)).map(|_| {
            let (function, is_inline) = (random.u8(1..3), random.bool());
            format!(
                "{{Function: 0x{function}, LineOffset: 1, Column: 2, IsInlineFrame: {is_inline}}}"
            )
        });
        format!("[{}]", frames.collect::<Vec<_>>().join(", "))
    };
    let mut yaml = String::from("---\nHeapProfileRecords:\n");
    for record in 0..records {
        let [first, second] = [1, 2].map(|site| stack(site << 48 | seed << 24 | record));
        // The same under every seed, since LLVM would lose those that differ between inputs.
        let call = stack(record);
        let block = format!(
            "MemInfoBlock: {{AllocCount: 1, TotalSize: {}}}",
            seed + record
        );
        writeln!(
            yaml,
            "- GUID: f{record}\n  AllocSites: [{{Callstack: {first}, {block}}}, \
            {{Callstack: {second}, {block}}}]\n  CallSites: [{{Frames: {call}}}]"
        )
        .unwrap();
    }
    yaml
}

#[test]
fn each_version_is_written_read_and_printed_as_by_llvm() {
    let Some(llvm) = Llvm::find(22) else { return };
    let scratch = Scratch::with(&[("everything", EVERYTHING)]);
    scratch.write("few", random_profile(1, 30));
    scratch.write("many", random_profile(2, 200));
    for arguments in [
        "everything --memprof-version=2 --memprof-full-schema",
        "everything --memprof-version=4",
        "few many --memprof-version=3",
    ] {
        let theirs = format!("merge -j 2 {arguments} -o theirs");
        scratch.run(llvm.tool("llvm-profdata"), &theirs).succeeds();
        scratch
            .ours(&format!("merge {arguments} -o ours"))
            .succeeds();
        let expected = shown_by(&llvm, &scratch, "theirs");
        assert_eq!(shown_by(&llvm, &scratch, "ours"), expected, "{arguments}");
        assert_eq!(shown(&scratch, "theirs"), expected, "{arguments}");
        scratch.ours("merge theirs -o again").quiet();
        assert_eq!(shown(&scratch, "again"), expected, "{arguments}");
    }
}

#[test]
fn random_profiles_survive_every_version() {
    for seed in 0..12 {
        let yaml = random_profile(seed, seed * 2);
        assert!(
            instrlower_profdata::Reader::default()
                .parse(yaml.as_bytes())
                .is_ok()
        );
        invariants::check(yaml.as_bytes());
    }
}

#[test]
fn what_is_printed_reads_back_however_it_was_saved() {
    let scratch = Scratch::with(&[("everything", EVERYTHING)]);
    scratch.ours("merge everything -o indexed").quiet();
    let printed = shown(&scratch, "indexed");
    let records = |yaml: &str| {
        let mut lines: Vec<_> = yaml.lines().map(String::from).collect();
        lines.sort();
        lines
    };
    for file in saved_in_many_ways(&printed) {
        scratch.write("saved", file);
        scratch.ours("merge saved -o again").quiet();
        assert_eq!(records(&shown(&scratch, "again")), records(&printed));
    }
}

#[test]
fn heap_profiles_add_to_counters_and_to_each_other() {
    let yaml = |size: u32, line: u32| {
        let stack = format!("[{{Function: f, LineOffset: {line}, Column: 0, IsInlineFrame: no}}]");
        format!(
            "---\nHeapProfileRecords:\n- GUID: f\n  CallSites: [{{Frames: {stack}, CalleeGuids: [0x{size}]}}]\n  \
            AllocSites: [{{Callstack: {stack}, MemInfoBlock: {{TotalSize: {size}}}}}]\n\
            DataAccessProfiles: {{SampledRecords: [{{Symbol: s, AccessCount: {size}}}]}}\n"
        )
    };
    let scratch = Scratch::with(&[("counters", &text("f 1 1 5 --- 1 1 1"))]);
    scratch.write("two", yaml(10, 1) + &yaml(20, 1));
    scratch.write("elsewhere", yaml(40, 2));
    scratch.ours("merge counters two -o total").quiet();
    scratch
        .ours("merge total counters --weighted-input=2,elsewhere -o total")
        .warns(&["heap profile counts once"]);

    let printed = shown(&scratch, "total");
    let values = |key: &str| {
        let lines = printed.lines().filter_map(|line| line.split_once(key));
        lines.map(|(_, value)| value.trim()).collect::<Vec<_>>()
    };
    assert_eq!(values("TotalSize:"), ["10", "20", "40"]);
    assert_eq!(values("AccessCount:"), ["70"]);
    assert_eq!(values("Frames:").len(), 2);
    assert_eq!(values("CalleeGuids:"), ["[ 0x10, 0x20 ]", "[ 0x40 ]"]);
    let counters = scratch.ours("merge --text total");
    let counters = counters.warns(&["no place for a MemProf heap profile"]);
    assert_eq!(counters.fields(), "--- 1 1 2 f 1 1 10");
    scratch
        .ours("show --memory counters")
        .fails(&["counters has no MemProf heap profile"]);
}

#[test]
fn the_version_follows_the_options_and_then_the_inputs() {
    let scratch = Scratch::with(&[("everything", EVERYTHING)]);
    scratch.write("plain", random_profile(1, 2));
    scratch.ours("merge plain --for-llvm=19 -o old").quiet();
    scratch.ours("merge plain --for-llvm=22 -o new").quiet();
    for (arguments, indexed, memprof) in [
        ("plain", 12, 3),
        ("everything", 12, 4),
        ("old", 12, 0),
        ("old plain", 12, 3),
        ("old --indexed-version=13", 13, 3),
        ("plain --write-prev-version", 11, 3),
        ("plain --indexed-version=9", 9, 0),
        ("plain --for-llvm=15", 8, 0),
        ("plain --for-llvm=20", 12, 3),
        ("new --memprof-version=2", 13, 2),
    ] {
        let outcome = scratch.ours(&format!("merge {arguments}")).quiet();
        let version = Some(first_word(&outcome.stdout)).filter(|&word| word <= 4);
        let found = (outcome.version(), version.unwrap_or(0));
        assert_eq!(found, (indexed, memprof), "{arguments}");
        invariants::check(&outcome.stdout);
    }
    scratch.ours("merge everything --for-llvm=22").warns(&[
        "callees",
        "data access",
        "--memprof-version=4",
    ]);
    scratch
        .ours("merge new --memprof-full-schema")
        .warns(&["lacks TotalAccessCount and 22 more"]);
    for (arguments, message) in [
        ("--for-llvm=14", "cannot hold MemProf heap profiles"),
        (
            "--for-llvm=22 --memprof-version=1",
            "LLVM 22 cannot read MemProf version 1",
        ),
        ("--memprof-version=5", "0 to 4"),
    ] {
        scratch
            .ours(&format!("merge plain {arguments}"))
            .fails(&[message]);
    }
    if let Some(llvm) = Llvm::find(16) {
        scratch.ours("merge plain --for-llvm=16 -o out").quiet();
        scratch.run(llvm.tool("llvm-profdata"), "show out").quiet();
    }
}
