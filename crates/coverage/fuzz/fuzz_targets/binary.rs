//! Fuzzes the reader of binaries, and the views and exports with whatever it accepts.
//!
//! An input is an object file or an archive, and then a text profile that begins with `:fe`.

#![no_main]

#[path = "../../tests/suite/invariants.rs"]
mod invariants;

use std::{env, fs, process};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let path = env::temp_dir().join(format!("instrlower-fuzz-{}", process::id()));
    if let Err(error) = invariants::check_input(bytes, &path) {
        assert!(!error.to_string().is_empty());
    }
    fs::remove_file(path).unwrap();
});
