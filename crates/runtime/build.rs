//! Makes `libinstrlower_rt.a`, beside cargo's other outputs.
//!
//! Cargo's own `staticlib` would also carry Rust's `compiler_builtins`. A C program that named that
//! archive before `-lm` would take `fmod`, `sqrt` and `__divti3` from it, and then fail to link for
//! want of `rust_eh_personality`. Cargo has no step after a build, so this script has it build the
//! crate once more, as one object that includes the dependencies, and packs that.

use std::error::Error;
use std::ffi::OsString;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, io};

use instrlower_format::symbol;

/// Set during the inner build, in which this script has nothing to do.
const INNER_BUILD: &str = "INSTRLOWER_RT_INNER_BUILD";

fn main() -> Result<(), Box<dyn Error>> {
    if env::var_os(INNER_BUILD).is_some() {
        return Ok(());
    }
    // OUT_DIR is PROFILE/build/PACKAGE/out.
    let scratch = PathBuf::from(env::var_os("OUT_DIR").ok_or("OUT_DIR is not set")?);
    let outputs = scratch.ancestors().nth(3).ok_or("OUT_DIR is too short")?;
    let archive = outputs.join("libinstrlower_rt.a");
    let object = scratch.join("instrlower_rt.o");

    compile(&scratch.join("inner"), &object)?;
    let first_abi = compile_first_abi(&scratch)?;
    run(Command::new(env::var_os("AR").unwrap_or("ar".into()))
        .arg("crsD")
        .args([&archive, &object, &first_abi]))?;

    // Watching the archive brings it back when it is deleted. Dated like this script, it does not
    // look changed on every build.
    let built = fs::metadata(env::current_exe()?)?.modified()?;
    File::open(&archive)?.set_modified(built)?;
    println!("cargo::rerun-if-changed={}", archive.display());
    for input in ["src", "Cargo.toml", "Cargo.lock", "../format/src"] {
        println!("cargo::rerun-if-changed={input}");
    }
    Ok(())
}

fn compile(directory: &Path, object: &Path) -> Result<(), Box<dyn Error>> {
    let mut emit = OsString::from("--emit=obj=");
    emit.push(object);
    let mut flags = vec!["-Cforce-unwind-tables=yes"];
    if is_for_aarch64() {
        // Outlined atomics call libgcc.a, which rustc does not link.
        flags.push("-Ctarget-feature=-outline-atomics");
    }
    let mut cargo = Command::new(env::var_os("CARGO").ok_or("CARGO is not set")?);
    cargo
        .args(["rustc", "--quiet", "--locked", "--lib"])
        .args(["--crate-type=staticlib", "--profile=archive"])
        .arg(format!("--target={}", env::var("TARGET")?))
        .arg("--")
        .arg(emit)
        .env(INNER_BUILD, "1")
        .env("CARGO_TARGET_DIR", directory)
        .env("CARGO_BUILD_BUILD_DIR", directory)
        // The user's flags and wrappers might instrument the runtime, or let it use registers that
        // a claim does not save.
        .env("CARGO_ENCODED_RUSTFLAGS", flags.join("\x1f"))
        .env("RUSTC_WRAPPER", "")
        .env("RUSTC_WORKSPACE_WRAPPER", "");
    Ok(run(&mut cargo)?)
}

/// Objects of ABI version 1 count on the runtime to bring LLVM's into the link. So their name for
/// the claim is in a member of its own, which refers to LLVM's runtime strongly.
fn compile_first_abi(scratch: &Path) -> Result<PathBuf, Box<dyn Error>> {
    let (old, new) = (symbol!(claim_slab_of_abi_1), symbol!(claim_slab));
    let stock = symbol!(stock get_filename);
    let jump = if is_for_aarch64() { "b" } else { "jmp" };
    let code = format!(
        r#"#![no_std]
        core::arch::global_asm!(
            ".p2align 4; .globl {old}; .hidden {old}; .type {old}, @function",
            "{old}: .cfi_startproc; {jump} {new}; .cfi_endproc; {jump} {stock}",
        );"#
    );
    let source = scratch.join("instrlower_abi_1.rs");
    fs::write(&source, code)?;
    run(
        Command::new(env::var_os("RUSTC").ok_or("RUSTC is not set")?)
            .args([
                "--edition=2024",
                "--crate-type=lib",
                "--emit=obj",
                "--out-dir",
            ])
            .args([scratch, &source])
            .arg(format!("--target={}", env::var("TARGET")?)),
    )?;
    Ok(source.with_extension("o"))
}

fn is_for_aarch64() -> bool {
    env::var("CARGO_CFG_TARGET_ARCH").is_ok_and(|arch| arch == "aarch64")
}

fn run(command: &mut Command) -> io::Result<()> {
    let outcome = match command.status() {
        Ok(status) if status.success() => return Ok(()),
        Ok(status) => status.to_string(),
        Err(error) => error.to_string(),
    };
    Err(io::Error::other(format!("{command:?}: {outcome}")))
}
