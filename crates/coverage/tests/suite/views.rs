//! Selections, negative counts and the exports.

use std::path::Path;

use instrlower_coverage::{Coverage, Selection, Tally};

use crate::builder::*;
use crate::oracle::{Scratch, json, lcov, parse_profile};

fn coverage(unit: &Unit, profile: &[(&str, u64, &[u64])], selection: &Selection) -> Coverage {
    let scratch = Scratch::new();
    scratch.write("binary", unit.elf());
    let profile = parse_profile(profile_text(profile));
    scratch.mapping(&["binary"]).coverage(&profile, selection)
}

/// Lines 1 to 5 of `a.c`: an `if` on line 2, whose `else` on line 4 uses a macro of `m.h`.
fn with_macro() -> Function {
    let own = vec![
        (vec![counter(0)], [1, 1, 5, 2]),
        (vec![BRANCH, counter(1), difference(0)], [2, 5, 2, 9]),
        (vec![counter(1)], [3, 1, 3, 20]),
        (vec![expansion(1)], [4, 1, 4, 20]),
    ];
    Function {
        expressions: vec![[counter(0), counter(1)]],
        files: vec![(0, own), (1, vec![(vec![difference(0)], [7, 9, 7, 30])])],
        ..Function::new("f", 1, 0, &[])
    }
}

fn unit() -> Unit {
    let g = Function::new("g", 1, 0, &[(counter(0), [8, 1, 9, 2])]);
    Unit::new(&["a.c", "m.h"], &[with_macro(), g])
}

fn tally(covered: u64, total: u64) -> Tally {
    Tally { covered, total }
}

#[test]
fn a_negative_count_is_0_and_its_function_is_named() {
    let negative = coverage(
        &unit(),
        &[("f", 1, &[2, 3]), ("g", 1, &[1])],
        &Selection::ALL,
    );
    assert_eq!(negative.with_negative_counts, ["f"]);
    let rows = lcov(&negative);
    assert!(rows.contains("BRDA:2,0,0,3\nBRDA:2,0,1,0\n") && rows.contains("DA:7,0\n"));
    assert_eq!(negative.summary().branches, tally(1, 2));
}

#[test]
fn a_sum_may_be_negative_on_its_way() {
    let mut function = Function::new("f", 1, 0, &[(sum(1), [1, 1, 1, 9])]);
    function.expressions = vec![[counter(0), counter(1)], [difference(0), counter(2)]];
    let unit = Unit::new(&["a.c"], &[function]);
    let coverage = coverage(&unit, &[("f", 1, &[1, 5, 6])], &Selection::ALL);
    assert_eq!(coverage.files[0].lines[0].count, 2);
    assert!(coverage.with_negative_counts.is_empty());
}

#[test]
fn counts_keep_all_their_bits() {
    let coverage = coverage(&unit(), &[("f", 1, &[3 << 32, 1 << 32])], &Selection::ALL);
    assert!(lcov(&coverage).contains("BRDA:2,0,0,4294967296\nBRDA:2,0,1,8589934592\n"));
}

#[test]
fn a_file_is_left_out_with_its_notes_but_its_macros_still_count() {
    let header = Selection {
        file: &|path| path.ends_with("m.h"),
        line: None,
    };
    let shown = coverage(&unit(), &[("f", 1, &[5, 3]), ("g", 2, &[1])], &header);
    assert!(lcov(&shown).starts_with("SF:/src/m.h\nFNF:0\nFNH:0\nDA:7,2\n"));
    assert_eq!((shown.files.len(), shown.mismatches.len()), (1, 0));
    let negative = coverage(&unit(), &[("f", 1, &[2, 3])], &header);
    assert!(negative.with_negative_counts.is_empty());
}

#[test]
fn chosen_lines_narrow_all_but_the_segments() {
    let profile: [(_, _, &[u64]); 1] = [("f", 1, &[3, 3])];
    let whole = coverage(&unit(), &profile, &Selection::ALL);
    let narrowed = |lines: &[u32]| {
        let selection = Selection {
            line: Some(&|path: &Path, line| path.ends_with("a.c") && lines.contains(&line)),
            ..Selection::ALL
        };
        coverage(&unit(), &profile, &selection).files
    };
    let [file] = &narrowed(&[2, 3, 6])[..] else {
        panic!("wanted a.c alone");
    };
    assert_eq!(file.segments, whole.files[0].segments);
    assert_eq!(file.lines, whole.files[0].lines[1..3]);
    assert_eq!(file.functions, whole.files[0].functions[..1]);
    assert_eq!(
        (file.summary.lines, file.summary.functions),
        (tally(2, 2), tally(1, 1))
    );
    assert_eq!(
        (file.summary.regions, file.summary.branches),
        (tally(1, 1), tally(1, 2))
    );

    let file = &narrowed(&[4, 9])[0];
    assert!(file.branches.is_empty());
    assert_eq!(
        (file.summary.regions, file.summary.functions),
        (tally(0, 1), tally(1, 2))
    );
    assert!(narrowed(&[6, 7, 10]).is_empty());
}

#[test]
fn names_and_paths_stay_text() {
    let (path, name) = ("a\"\\\r\nDA:9,9\n.c", "f\nend_of_record");
    let unit = Unit::new(
        &[path],
        &[Function::new(name, 1, 0, &[(counter(0), [1, 1, 2, 9])])],
    );
    let coverage = coverage(&unit, &[("other", 1, &[1])], &Selection::ALL);
    let rows = lcov(&coverage);
    let keys: Vec<_> = rows
        .split(['\r', '\n'])
        .map(|row| row.split(':').next().unwrap())
        .collect();
    assert_eq!(
        keys.join(" "),
        "SF FN FNDA FNF FNH DA DA BRF BRH LF LH end_of_record "
    );

    let data = &json(&coverage)["data"][0];
    assert_eq!(data["files"][0]["filename"], format!("/src/{path}"));
    assert_eq!(data["files"][0]["lines"].to_string(), "[[1,0],[2,0]]");
    assert_eq!(data["functions"][0]["name"], name);
    assert_eq!(data["functions"][0]["span"].to_string(), "[1,1,2,9]");
}
