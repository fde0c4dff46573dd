//! A store of each version, as the runtime wrote it. Its README says how it was made.

use std::fs;
use std::path::{Path, PathBuf};

use instrlower_format::store::VERSION;
use instrlower_profdata::{Input, Reader};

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
