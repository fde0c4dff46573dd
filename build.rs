//! Finds the headers of the chosen LLVM release and compiles the C++ shim against them.

#[path = "build-support/llvm.rs"]
mod llvm;

use std::env;

use llvm::{Installation, RELEASES};

fn main() {
    if let Err(message) = build() {
        println!("cargo::error={message}");
    }
}

fn build() -> Result<(), String> {
    let release = chosen_release()?;
    let Installation { headers, libraries } = llvm::installation(release)?;
    println!("cargo::rustc-env=INSTRLOWER_LLVM_RELEASE={release}");
    println!("cargo::rustc-check-cfg=cfg(plugin_crate)");
    if release <= 17 {
        println!("cargo::rustc-cfg=plugin_crate");
        // That crate links libLLVM, which another release's host must find to hear of the mistake.
        println!("cargo::rustc-link-arg=-Wl,-rpath,{}", libraries.display());
    }
    println!("cargo::rerun-if-changed=src/llvm/shim.cpp");
    // Lazy binding lets another release load the library far enough to be told of the mistake.
    println!("cargo::rustc-link-arg=-Wl,-z,lazy");
    cc::Build::new()
        .cpp(true)
        .std("c++17")
        .flag("-fno-rtti")
        .flag("-fno-exceptions")
        .flag("-isystem")
        .flag(headers)
        .define("NDEBUG", None)
        .opt_level(1)
        .debug(false)
        .file("src/llvm/shim.cpp")
        .try_compile("instrlower_shim")
        .map_err(|error| format!("cannot compile the shim for LLVM {release}: {error}"))
}

fn chosen_release() -> Result<u32, String> {
    let is_on = |release: &u32| env::var_os(format!("CARGO_FEATURE_LLVM{release}")).is_some();
    match RELEASES.filter(is_on).collect::<Vec<_>>()[..] {
        [release] => Ok(release),
        _ => Err("turn on exactly one of the features llvm16 to llvm22, \
                  as in `--no-default-features --features llvm19`"
            .into()),
    }
}
