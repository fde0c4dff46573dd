//! Heap profiles that are cut, mistyped or made to be costly.

use instrlower_profdata::{Reader, Target};

use super::{EVERYTHING, section_offset, word_at};
use crate::invariants;
use crate::support::merge_profiles;

fn indexed(yaml: &str, version: u32) -> Vec<u8> {
    let profiles = Reader::default().parse(yaml.as_bytes()).unwrap();
    let target = Target::default().with_memprof_version(version).unwrap();
    let merged = merge_profiles(&[("input", &profiles)]);
    merged.to_indexed(target).unwrap().bytes
}

#[track_caller]
fn error(bytes: impl AsRef<[u8]>) -> String {
    let result = Reader::default().parse(bytes.as_ref());
    result.map(drop).unwrap_err().to_string()
}

#[test]
fn a_cut_section_is_truncated_and_a_changed_one_does_no_harm() {
    let mut random = fastrand::Rng::with_seed(1);
    for version in 0..=4 {
        let file = indexed(EVERYTHING, version);
        let start = section_offset(&file);
        for size in start..file.len() {
            let error = error(&file[..size]);
            assert!(error.starts_with("truncated in the "), "{size}: {error}");
        }
        for _ in 0..40 {
            let mut changed = file.clone();
            changed[random.usize(start..file.len())] ^= 1 << random.u8(..8);
            invariants::check(&changed);
        }
    }
}

#[test]
fn printed_yaml_cannot_be_cut_unseen() {
    let profiles = Reader::default().parse(EVERYTHING.as_bytes()).unwrap();
    let mut printed = Vec::new();
    profiles[0].write_heap_profile(&mut printed).unwrap();
    let printed = String::from_utf8(printed).unwrap();
    for (end, _) in printed.trim_end().match_indices('\n').skip(1) {
        assert!(error(&printed[..=end]).contains("truncated"), "{end}");
    }
}

#[test]
fn mistakes_in_yaml_are_named_with_their_line() {
    for (old, new, message) in [
        (
            "MaxSize: 300",
            "MaxSise: 300",
            "line 11: wanted one of AllocCount, ",
        ),
        (
            "MaxSize: 300",
            "MaxSize: 4294967296",
            "line 11: wanted a number below 2^32",
        ),
        (
            "MaxSize: 300",
            "TotalSize: 1",
            "line 11: the key TotalSize is repeated",
        ),
        ("Column: 2, ", "", "line 6: the key Column is missing"),
        (
            "GUID: 0x30",
            "GUID: 48",
            "line 29: wanted a function's name, or its GUID",
        ),
        (
            "GUID: 0x30",
            "GUID: make",
            "line 29: this function already has a record",
        ),
        (
            "Frames: []",
            "Frames: 7",
            "line 28: wanted a sequence, found \"7\"",
        ),
        (
            "[1001, 999]",
            "[&a 1, *a]",
            "line 40: wanted a number below 2^64, found an alias",
        ),
        ("d, e]", "d, e", "truncated or invalid YAML"),
    ] {
        let error = error(EVERYTHING.replacen(old, new, 1));
        assert!(error.contains(message), "{error}");
    }
}

#[test]
fn stacks_that_share_frames_take_no_more_work_than_their_file() {
    // Written out, these stacks would have 400 million frames.
    const STACKS: u32 = 20_000;
    // The call site is in the form of LLVM 20.
    let frame = "{Function: f, LineOffset: 0, Column: 0, IsInlineFrame: no}";
    let yaml = format!("HeapProfileRecords: [{{GUID: f, CallSites: [[{frame}]]}}]");
    let small = indexed(&yaml, 3);
    let header = section_offset(&small);
    let mut file = small[..word_at(&small, header + 8) as usize].to_vec();
    let set_offset = |file: &mut Vec<u8>, at: usize| {
        let offset = file.len() as u64;
        file[at..at + 8].copy_from_slice(&offset.to_le_bytes());
        offset
    };
    // Each stack is its depth and a jump to one run of frames, which ends the array.
    let jumps = (0..STACKS).flat_map(|stack| [STACKS, (2 * stack + 1).wrapping_sub(2 * STACKS)]);
    file.extend(
        jumps
            .chain((0..STACKS).map(|_| 0))
            .flat_map(u32::to_le_bytes),
    );
    let bucket = set_offset(&mut file, header + 16);
    let (guid, sites) = (1, u64::from(STACKS));
    file.extend(1u16.to_le_bytes());
    file.extend(
        [guid, 8, 16 + 4 * sites, guid, 0, sites]
            .map(u64::to_le_bytes)
            .concat(),
    );
    file.extend((0..STACKS).flat_map(|stack| (2 * stack).to_le_bytes()));
    set_offset(&mut file, header + 24);
    file.extend([1, 1, bucket].map(u64::to_le_bytes).concat());
    // The binary ids and the vtable names are empty.
    for at in [48, 64] {
        set_offset(&mut file, at);
        file.extend([0; 8]);
    }

    let scratch = crate::support::Scratch::new();
    scratch.write("input", &file);
    let merged = scratch.shell("ulimit -v 200000 -t 5; \"$TOOL\" merge input");
    let size = merged.quiet().stdout.len();
    assert!((8 * STACKS as usize..file.len()).contains(&size), "{size}");
}
