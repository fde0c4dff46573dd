//! Which indexed version is written, and what is said when it does not suit the data.

use instrlower_profdata::{Merged, Reader, Target};

use crate::model::{Func, IR, TEMPORAL};
use crate::raw_builder::{RAW, Raw};
use crate::support::{Outcome, Scratch, TOOL, merge_profiles, profiles, text};

/// Ten packed control-flow codes, an MD5 in 60 bits, another, and an MD5 in 64.
const PACKED: u64 = 0o12_22_21_23_21_30_21_12_22_30;
const NARROW: u64 = 0x0fed_cba9_8765_4321;
const NARROW_TOO: u64 = NARROW - 1;
const WIDE: u64 = NARROW | 1 << 63;

fn with_hashes(layout: Raw, hashes: &[u64]) -> Vec<u8> {
    layout.build(
        &hashes
            .iter()
            .map(|&hash| Func::new("f", hash, &[1, 1]))
            .collect::<Vec<_>>(),
    )
}

fn holding(file: Vec<u8>) -> Scratch {
    let scratch = Scratch::new();
    scratch.write("input", file);
    scratch
}

#[test]
fn the_default_is_the_oldest_that_suits_the_possible_compilers() {
    let cases: [(u64, u64, &[u64], u8); 10] = [
        (5, 0, &[NARROW], 7),
        (7, 0, &[WIDE], 7),
        (8, 0, &[NARROW], 7),
        (8, IR | TEMPORAL, &[1], 10),
        (9, 0, &[NARROW], 11),
        (10, 0, &[0, 24, PACKED], 12),
        (10, 0, &[24, NARROW], 13),
        (10, 0, &[NARROW, NARROW_TOO, WIDE], 12),
        (10, IR, &[NARROW], 12),
        (10, 0, &[], 12),
    ];
    for (version, flags, hashes, expected) in cases {
        let scratch = holding(with_hashes(
            Raw {
                version,
                flags,
                ..RAW
            },
            hashes,
        ));
        assert_eq!(
            scratch.ours("merge input").succeeds().version(),
            expected,
            "raw {version}, {hashes:x?}"
        );
    }
}

#[test]
fn text_gets_what_its_content_needs_and_indexed_keeps_its_version() {
    for (fields, expected) in [
        ("f 1024 1 1", 7),
        ("f 1 1 1 $1 3", 12),
        (&format!("f {NARROW} 1 1"), 13),
    ] {
        assert_eq!(
            profiles(&[("a", fields)]).ours("merge a").quiet().version(),
            expected,
            "{fields}"
        );
    }
    let scratch = profiles(&[("a", "f 24 1 1")]);
    for version in 7..=13 {
        scratch
            .ours(&format!("merge --indexed-version {version} a -o b"))
            .quiet();
        assert_eq!(scratch.ours("merge b a").quiet().version(), version);
    }
}

#[test]
fn options_and_the_variable_settle_it() {
    let scratch = holding(with_hashes(RAW, &[NARROW]));
    for (release, expected) in [
        (13, 7),
        (14, 7),
        (15, 8),
        (16, 9),
        (17, 10),
        (18, 11),
        (19, 12),
        (21, 12),
        (22, 13),
    ] {
        assert_eq!(
            scratch
                .ours(&format!("merge input --for-llvm {release}"))
                .quiet()
                .version(),
            expected
        );
    }
    let with_variable = |value: &str, options: &str| {
        Outcome::of(
            scratch
                .command(TOOL, &format!("merge input {options}"))
                .env("INSTRLOWER_FOR_LLVM", value),
        )
    };
    for (options, expected) in [
        ("", 12),
        ("--for-llvm=18", 11),
        ("--indexed-version=9", 9),
        ("--write-prev-version", 11),
    ] {
        assert_eq!(with_variable("19", options).quiet().version(), expected);
    }
    with_variable("latest", "").fails(&["INSTRLOWER_FOR_LLVM=latest"]);
    scratch
        .ours("merge input --for-llvm 23")
        .fails(&["LLVM 23", "12 to 22"]);
    scratch
        .ours("merge input --indexed-version 6")
        .fails(&["version 6", "7 to 13"]);
}

#[test]
fn hashes_that_do_not_suit_draw_a_warning_and_stay_as_they_are() {
    let scratch = holding(with_hashes(RAW, &[WIDE]));
    scratch.write("newer", with_hashes(RAW, &[NARROW, NARROW_TOO]));
    scratch
        .ours("merge input --for-llvm 22 -o out")
        .warns(&["version 13 does not suit input", "clang 21 or earlier"]);
    assert_eq!(scratch.merged("out"), format!("f {WIDE} 2 1 1"));
    scratch
        .ours("merge newer --for-llvm 19")
        .warns(&["version 12 does not suit newer", "clang 22"]);
    scratch
        .ours("merge input newer")
        .warns(&["version 12 does not suit newer"]);
}

#[test]
fn bitmaps_of_the_other_generation_draw_a_warning() {
    let decision = [Func {
        bitmap: vec![5],
        ..Func::new("f", 1, &[1])
    }];
    let of = |version| holding(Raw { version, ..RAW }.build(&decision));
    of(10)
        .ours("merge input --write-prev-version")
        .warns(&["version 11 does not suit input", "MC/DC"]);
    of(9)
        .ours("merge input --for-llvm 19")
        .warns(&["version 12 does not suit input", "MC/DC"]);
    of(9).ours("merge input").quiet();
}

#[test]
fn a_version_with_no_place_for_the_data_is_refused() {
    for (fields, version, what) in [
        ("f 1 1 1 $1 3", 10, "MC/DC bitmaps"),
        (":ir f 1 1 1 1 2 1 0", 11, "vtable profiles"),
        (
            ":ir :temporal_prof_traces 1 1 1 f, f 1 1 1",
            9,
            "temporal traces",
        ),
        (
            ":ir :instrument_loop_entries f 1 1 1",
            11,
            "loop-entry counters",
        ),
    ] {
        profiles(&[("a", fields)])
            .ours(&format!("merge a --indexed-version {version}"))
            .fails(&[what]);
    }
    holding(with_hashes(RAW, &[1]))
        .ours("merge input --indexed-version 8")
        .warns(&["binary ids"]);
}

fn merge_file(name: &str, file: &[u8]) -> Merged {
    merge_profiles(&[(name, &Reader::default().parse(file).unwrap())])
}

fn merge_again(stages: &[&Merged]) -> Merged {
    let inputs: Vec<_> = stages
        .iter()
        .map(|stage| ("stage", std::slice::from_ref(stage.profile())))
        .collect();
    merge_profiles(&inputs)
}

/// The bytes and warnings, or the refusal.
type Output = Result<(Vec<u8>, Vec<String>), String>;

/// For the default target, and then for each version.
fn outputs(merged: &Merged) -> Vec<Output> {
    let named = (7..=13).map(|version| Target::default().with_version(version).unwrap());
    let output = |target| match merged.to_indexed(target) {
        Ok(file) => Ok((file.bytes, file.warnings)),
        Err(error) => Err(error.to_string()),
    };
    [Target::default()]
        .into_iter()
        .chain(named)
        .map(output)
        .collect()
}

fn raw_with_bitmap(version: u64) -> Vec<u8> {
    Raw { version, ..RAW }.build(&[Func {
        bitmap: vec![5],
        ..Func::new("decision", 1, &[1])
    }])
}

fn indexed_with_hashes(version: u8, hashes: &[u64]) -> Vec<u8> {
    let target = Target::default()
        .with_version(version.max(7).into())
        .unwrap();
    let mut file = merge_file("raw", &with_hashes(RAW, hashes))
        .to_indexed(target)
        .unwrap()
        .bytes;
    // Versions 4 to 6 are never written, but have the layout of 7.
    file[8] = version;
    file
}

/// A file from each sort of compiler, and the version that it gets by default.
fn of_every_origin() -> [(&'static str, Vec<u8>, u8); 11] {
    let raw = |version, hashes: &[u64]| with_hashes(Raw { version, ..RAW }, hashes);
    [
        ("mcdc18", raw_with_bitmap(9), 11),
        ("mcdc19", raw_with_bitmap(10), 12),
        ("clang16", raw(8, &[NARROW, NARROW_TOO]), 7),
        ("clang18", raw(9, &[NARROW]), 11),
        ("clang19", raw(10, &[WIDE]), 12),
        ("clang22", raw(10, &[NARROW, NARROW_TOO]), 13),
        ("ambiguous", raw(10, &[PACKED]), 12),
        ("indexed6", indexed_with_hashes(6, &[24]), 7),
        ("indexed9", indexed_with_hashes(9, &[NARROW]), 9),
        ("indexed13", indexed_with_hashes(13, &[NARROW]), 13),
        ("text", text("f 1 1 1").into(), 7),
    ]
}

#[test]
fn a_merged_profile_keeps_its_version_when_merged_again() {
    for (name, file, expected) in of_every_origin() {
        let once = merge_file(name, &file);
        let thrice = merge_again(&[&merge_again(&[&once])]);
        let written = thrice.to_indexed(Target::default()).unwrap();
        assert_eq!(written.bytes[8], expected, "{name}");
        assert_eq!(outputs(&thrice), outputs(&once), "{name}");
    }
}

#[test]
fn merging_in_stages_gives_what_merging_at_once_does() {
    let inputs =
        of_every_origin().map(|(name, file, _)| (name, Reader::default().parse(&file).unwrap()));
    let inputs = inputs
        .each_ref()
        .map(|(name, profiles)| (*name, profiles.as_slice()));
    for first in inputs {
        for second in inputs {
            let staged = merge_again(&[&merge_profiles(&[first]), &merge_profiles(&[second])]);
            let at_once = merge_profiles(&[first, second]);
            assert_eq!(
                outputs(&staged),
                outputs(&at_once),
                "{} and {}",
                first.0,
                second.0
            );
        }
    }
}

#[test]
fn a_later_stage_warns_of_the_original_input() {
    let staged = merge_again(&[&merge_file("old.profraw", &raw_with_bitmap(9))]);
    let written = staged.to_indexed(Target::for_llvm(19).unwrap()).unwrap();
    let warning = "indexed version 12 does not suit old.profraw, which has MC/DC bitmaps of LLVM 18, \
        which need version 11: llvm-cov will report wrong MC/DC results for it";
    assert_eq!(written.warnings, [warning]);
}

#[test]
fn a_known_program_in_another_version_is_judged_by_that_version() {
    let scratch = Scratch::new();
    for (name, version) in [("older", 8), ("newer", 10)] {
        scratch.write(
            name,
            with_hashes(Raw { version, ..RAW }, &[NARROW, NARROW_TOO]),
        );
    }
    assert_eq!(scratch.ours("merge older newer").quiet().version(), 13);
}
