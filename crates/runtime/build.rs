//! Makes `libinstrlower_rt.a`, with the runtime as its only member, beside cargo's other outputs.
//!
//! Cargo's own `staticlib` would also carry Rust's `compiler_builtins`. A C program that named that
//! archive before `-lm` would take `fmod`, `sqrt` and `__divti3` from it, and then fail to link for
//! want of `rust_eh_personality`.

use std::error::Error;
use std::fs::{self, File};
use std::path::PathBuf;
use std::process::Command;
use std::{env, io};

fn main() -> Result<(), Box<dyn Error>> {
    // OUT_DIR is PROFILE/build/PACKAGE/out.
    let scratch = PathBuf::from(env::var_os("OUT_DIR").ok_or("OUT_DIR is not set")?);
    let outputs = scratch.ancestors().nth(3).ok_or("OUT_DIR is too short")?;
    let archive = outputs.join("libinstrlower_rt.a");

    // Without `link`, rustc skips the link-time optimisation that puts `core` into the object.
    run(
        Command::new(env::var_os("RUSTC").ok_or("RUSTC is not set")?)
            .args(["src/lib.rs", "--crate-name=instrlower_rt", "--edition=2024"])
            .args(["--crate-type=staticlib", "--emit=obj,link"])
            .args([
                "-Copt-level=s",
                "-Clto",
                "-Ccodegen-units=1",
                "-Cpanic=abort",
            ])
            .arg(format!("--target={}", env::var("TARGET")?))
            .arg("--out-dir")
            .arg(&scratch),
    )?;
    run(Command::new(env::var_os("AR").unwrap_or("ar".into()))
        .arg("crsD")
        .arg(&archive)
        .arg(scratch.join("instrlower_rt.o")))?;

    // Watching the archive brings it back when it is deleted. Dated like this script, it does not
    // look changed on every build.
    let built = fs::metadata(env::current_exe()?)?.modified()?;
    File::open(&archive)?.set_modified(built)?;
    println!("cargo::rerun-if-changed={}", archive.display());
    println!("cargo::rerun-if-changed=src");
    Ok(())
}

fn run(command: &mut Command) -> io::Result<()> {
    let outcome = match command.status() {
        Ok(status) if status.success() => return Ok(()),
        Ok(status) => status.to_string(),
        Err(error) => error.to_string(),
    };
    Err(io::Error::other(format!("{command:?}: {outcome}")))
}
