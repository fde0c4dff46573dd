//! A store of each version, as the runtime wrote it. Its README says how it was made.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use instrlower_format::store::VERSION;
use instrlower_profdata::{Input, NameHash, Reader};

use crate::installed::Llvm;
use crate::support::{Outcome, Scratch, TOOL};

fn directory(version: u64) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/stores/{version}"))
}

fn files(version: u64) -> Vec<Input> {
    let store = Input::new(directory(version).join("store"));
    store.discover(|_| true).unwrap()
}

#[test]
fn every_version_gives_its_expected_counts() {
    for directory in (1..=VERSION).map(directory) {
        let mut merge = Scratch::new().command(TOOL, "merge --text store");
        let merged = Outcome::of(merge.current_dir(&directory));
        let expected = fs::read_to_string(directory.join("expected.txt")).unwrap();
        assert_eq!(
            merged.warns(&["1 run with no value profiles"]).text(),
            expected
        );
    }
}

#[test]
fn version_1_knows_how_its_runs_ended() {
    let mut endings = Vec::new();
    for loaded in Reader::default().read_all(files(1), 1).unwrap() {
        let profiles = loaded.profiles.unwrap();
        if let Some(run) = profiles[0].run() {
            assert!(run.image.starts_with("/tmp/store") && profiles[0].binary_ids().len() == 1);
            let processes = run.first_process.iter().chain(&run.children);
            endings.push(Vec::from_iter(processes.map(|process| process.exited)));
        }
    }
    endings.sort();
    assert_eq!(endings, [vec![false], vec![true, true], vec![true, true]]);
}

/// The calls of `step`, by the test's name and its outer test's.
fn steps_by_test(version: u64) -> BTreeMap<String, u64> {
    let (reader, mut steps) = (Reader::default(), BTreeMap::new());
    let is_run = |file: &Input| file.path.extension().unwrap() == "run";
    for file in files(version).into_iter().filter(is_run) {
        for test in reader.read_by_test(file.path).unwrap().tests() {
            let names = [test.outer(), test.name()].map(|it| it.unwrap_or(b"").escape_ascii());
            test.for_each_function(|name, _, counters| {
                if name == NameHash::of(b"step") {
                    let key = format!("{}/{}", names[0], names[1]);
                    *steps.entry(key).or_default() += counters.iter().sum::<u64>();
                }
            });
        }
    }
    steps
}

#[test]
fn version_2_knows_its_tests() {
    let expected = [
        ("/", 1),
        ("/first", 20),
        ("/harness", 3),
        ("/killed", 200),
        ("harness/first", 20),
        ("harness/forks", 1300),
    ];
    let expected = expected.map(|(names, steps)| (names.to_owned(), steps));
    assert_eq!(steps_by_test(2), expected.into());
    assert_eq!(Vec::from_iter(steps_by_test(1).keys()), ["/"]);
}

#[test]
fn llvm_rejects_both_kinds_of_file() {
    let scratch = Scratch::new();
    for llvm in Llvm::each(16..=22) {
        for file in files(VERSION) {
            for arguments in ["show", "merge -o out", "merge --sample -o out"] {
                let mut command = scratch.command(llvm.tool("llvm-profdata"), arguments);
                Outcome::of(command.arg(&file.path)).fails(&["profile encoding format"]);
            }
        }
    }
}
