//! Filters for names and sizes that no small project has. `tests/cli/test_runners.py` has the usual ones.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::process::Command;

use super::*;

fn filter_with(format: Format, roster: &[Entry], names: &[impl AsRef<[u8]>]) -> Vec<u8> {
    let directory = tempfile::tempdir().unwrap();
    let data = Data::at(directory.path());
    roster::add(&data, roster.to_vec()).unwrap();
    let chosen = names.iter().map(|name| name.as_ref().to_vec()).collect();
    format.filter(&data, Some(&chosen))
}

fn text(format: Format, roster: &[Entry], names: &[&str]) -> String {
    String::from_utf8(filter_with(format, roster, names)).unwrap()
}

/// The indices of the tests that ctest itself selects.
fn chosen_by_ctest(tests: &[impl AsRef<[u8]>], filter: &[u8]) -> Vec<usize> {
    let directory = tempfile::tempdir().unwrap();
    let line = |name: &[u8]| [b"add_test([=[", name, b"]=] true)\n"].concat();
    let lines = Vec::from_iter(tests.iter().flat_map(|name| line(name.as_ref())));
    fs_err::write(directory.path().join("CTestTestfile.cmake"), lines).unwrap();
    let mut ctest = Command::new("ctest");
    ctest.args(["-N", "-R"]).arg(OsStr::from_bytes(filter));
    let output = ctest.current_dir(&directory).output().unwrap().stdout;
    let number = |line: &str| line.split_once('#')?.1.split_once(':')?.0.parse().ok();
    (String::from_utf8_lossy(&output).lines().filter_map(number))
        .map(|number: usize| number - 1)
        .collect()
}

#[test]
fn ctest_takes_any_byte() {
    let names = Vec::from_iter(
        (1..=u8::MAX)
            .filter(|it| !is_line_end(it))
            .map(|it| [b'a', it, b'b']),
    );
    for remainder in 0..2 {
        let wanted = Vec::from_iter((remainder..names.len()).step_by(2));
        let chosen = Vec::from_iter(wanted.iter().map(|&index| names[index]));
        let filter = filter_with(Format::Ctest, &[], &chosen);
        assert_eq!(chosen_by_ctest(&names, &filter), wanted);
    }
    let none = filter_with(Format::Ctest, &[], &names[..0]);
    assert!(chosen_by_ctest(&names, &none).is_empty());
    let all = Format::Ctest.filter(&Data::at("unused"), None);
    assert_eq!(chosen_by_ctest(&names, &all).len(), names.len());
}

/// Tests of 1,000 suites, ten to each.
fn many() -> Vec<String> {
    Vec::from_iter((0..10_000).map(|it| format!("Suite{:03}.has_a_long_name_{it}", it / 10)))
}

#[test]
fn a_filter_that_ctest_could_not_compile_widens() {
    let names = many();
    // About the most that fit, and then too many.
    for count in [1300, 5000] {
        let filter = filter_with(Format::Ctest, &[], &names[..count]);
        let sample = [&names[0], &names[count - 1], &names[9999]];
        assert_eq!(chosen_by_ctest(&sample, &filter), [0, 1]);
        assert_eq!(filter.ends_with(b"$)"), count == 1300);
    }
}

#[test]
fn a_filter_fits_in_one_argument() {
    for (format, last) in [(Format::Gtest, "Suite899."), (Format::Nextest, "Suite899")] {
        let filter = String::from_utf8(filter_with(format, &[], &many()[..9000])).unwrap();
        assert!(filter.len() <= LONGEST_ARGUMENT);
        assert!(filter.contains(last) && !filter.contains("Suite900"));
    }
}

#[test]
fn a_name_is_split_only_after_a_recorded_id() {
    let roster = [Entry::new(Kind::Rust, "a", "t")];
    assert_eq!(
        text(Format::Nextest, &roster, &["a t", "b (t)/"]),
        r"test(/^(b \u{28}t\u{29}\u{2f}$)/) | (binary_id(=a) & test(/^(t$)/))"
    );
    assert_eq!(text(Format::Cargo, &roster, &["a t"]), "--exact t");
    assert_eq!(text(Format::Cargo, &[], &["a -long*t"]), "long");
    assert_eq!(text(Format::Cargo, &[], &["*"]), "");
    assert_eq!(filter_with(Format::Nextest, &[], &[b"\xff"]), b"none()");
}

#[test]
fn a_test_that_may_hold_others_widens_the_filter() {
    let roster = [
        Entry::new(Kind::Ctest, "unit.all", ""),
        Entry::new(Kind::Ctest, "A.b<int>", "A/0.b"),
        Entry::new(Kind::Rust, "a", "t"),
    ];
    assert_eq!(text(Format::Ctest, &roster, &["Listener.gave"]), ".");
    assert_eq!(text(Format::Ctest, &roster, &["A/0.b"]), r"^(A\.b<int>$)");
    assert_eq!(text(Format::Ctest, &roster, &["a t"]), "^$");
    assert_eq!(text(Format::Gtest, &roster, &["unit.all"]), "*");
    assert_eq!(
        text(Format::Gtest, &roster, &["A.b<int>", "C.d"]),
        "A/0.b:C.d"
    );
    assert_eq!(text(Format::Gtest, &roster, &["a t"]), "-*");
    assert_eq!(text(Format::Gtest, &roster, &["no:dot"]), "no?dot");
}
