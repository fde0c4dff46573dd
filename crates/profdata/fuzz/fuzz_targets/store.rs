//! Fuzzes the store's reader, and the merge and the writers with whatever it accepts.
//!
//! An input is a build file and then a run file. Their checksums are put right first.

#![no_main]

#[path = "../../tests/suite/invariants.rs"]
mod invariants;
#[path = "../../tests/suite/store/seal.rs"]
mod seal;

use std::{env, fs, process};

use instrlower_format::store::run;
use instrlower_profdata::Reader;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let is_magic = |word: &[u8]| word == run::MAGIC.to_le_bytes();
    let Some(start) = bytes.windows(size_of::<u64>()).position(is_magic) else {
        return;
    };
    let (mut build, mut run) = (bytes[..start].to_vec(), bytes[start..].to_vec());
    seal::build(&mut build);
    seal::run(&mut run);

    let directory = env::temp_dir().join(format!("instrlower-fuzz-{}", process::id()));
    let run = seal::write_pair(&directory, &build, &run);
    invariants::check_input(|reader| reader.read_path(&run).ok());
    if let Ok(by_test) = Reader::default().read_by_test(&run) {
        by_test.profile_of(|_| true);
        (by_test.tests()).for_each(|test| test.for_each_function(|_, _, _| {}));
    }
    fs::remove_dir_all(directory).unwrap();
    if build.starts_with(&instrlower_format::store::build::MAGIC.to_le_bytes()) {
        invariants::check(&build);
    }
});
