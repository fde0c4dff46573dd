//! Which indexed version is written, and what is said when it does not suit the data.

use crate::model::{Func, IR, TEMPORAL};
use crate::raw_builder::{RAW, Raw};
use crate::support::{Outcome, Scratch, TOOL, profiles};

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
