//! Probes for a nightly compiler as crates do, and fails the build if it finds one.

use std::{env, fs, process::Command};

fn compiles(source: &str) -> bool {
    let out = env::var("OUT_DIR").unwrap();
    let flags = env::var("CARGO_ENCODED_RUSTFLAGS").unwrap();
    fs::write(format!("{out}/probe.rs"), source).unwrap();
    let mut rustc = Command::new(env::var("RUSTC").unwrap());
    rustc.args(["--crate-type=lib", "--emit=metadata", "probe.rs"]);
    rustc.args(flags.split('\x1f')).current_dir(out);
    rustc.status().unwrap().success()
}

fn main() {
    assert!(compiles(""));
    assert!(!compiles("#![feature(never_type)]"));
}
