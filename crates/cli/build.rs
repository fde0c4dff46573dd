//! Builds the plugins and the runtime, and lists them for `src/install/embedded.rs` to include.
//!
//! That is for `cargo install`, which installs nothing but programs. It gets a plugin for each LLVM
//! release whose headers are here. Other builds embed nothing.

#[expect(dead_code, reason = "only the plugin's script needs the paths")]
#[path = "../../build-support/llvm.rs"]
mod llvm;

use std::error::Error;
use std::fmt::Write;
use std::hash::{DefaultHasher, Hasher};
use std::os::unix::process::parent_id;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

use llvm::RELEASES;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// A directory whose plugins and runtime are embedded in place of new ones. Empty means none at all.
const PREBUILT: &str = "INSTRLOWER_EMBED";

const RUNTIME: &str = "libinstrlower_rt.a";

fn main() {
    if let Err(message) = embed() {
        println!("cargo::error={message}");
    }
}

fn embed() -> Result<()> {
    println!("cargo::rerun-if-env-changed={PREBUILT}");
    let scratch = PathBuf::from(env::var_os("OUT_DIR").ok_or("OUT_DIR is not set")?);
    let root = fs::canonicalize("../..")?;
    let files = match env::var_os(PREBUILT) {
        Some(directory) if directory.is_empty() => Vec::new(),
        Some(directory) => prebuilt(Path::new(&directory))?,
        None => {
            // Cargo cannot watch for another release's headers, nor for an install that reuses a
            // build's directory. A file that is never there makes it run this script every time.
            let never = scratch.join("never");
            println!("cargo::rerun-if-changed={}", never.display());
            match is_install(&root) {
                true => build(&root, &scratch)?,
                false => Vec::new(),
            }
        }
    };
    let mut list = String::new();
    for path in files {
        let contents = fs::read(&path).map_err(|error| format!("{}: {error}", path.display()))?;
        let mut hasher = DefaultHasher::new();
        hasher.write(&contents);
        let digest = format!("{:016x}", hasher.finish());
        let name = path.file_name().unwrap_or_default();
        writeln!(
            list,
            "File {{ name: {name:?}, digest: {digest:?}, contents: include_bytes!({path:?}) }},"
        )?;
    }
    fs::write(scratch.join("embedded.rs"), format!("[{list}]"))?;
    Ok(())
}

/// Cargo does not say. With `--git` it leaves a mark in its clone, and with `--path` there is only its
/// command line to go by.
fn is_install(root: &Path) -> bool {
    let words = fs::read(format!("/proc/{}/cmdline", parent_id())).unwrap_or_default();
    root.join(".cargo-ok").exists() || words.split(|&byte| byte == 0).any(|it| it == b"install")
}

fn plugin_in(directory: &Path, release: u32) -> PathBuf {
    directory.join(format!("libinstrlower-{release}.so"))
}

fn prebuilt(directory: &Path) -> Result<Vec<PathBuf>> {
    let plugins = RELEASES.map(|release| plugin_in(directory, release));
    let mut files = Vec::from_iter(plugins.filter(|path| path.is_file()));
    if files.is_empty() || directory.is_relative() {
        return Err(format!(
            "{PREBUILT} must be the absolute path of a directory that has a libinstrlower-N.so, \
             but it is {}",
            directory.display()
        )
        .into());
    }
    files.push(directory.join(RUNTIME));
    for path in &files {
        println!("cargo::rerun-if-changed={}", path.display());
    }
    Ok(files)
}

fn build(root: &Path, scratch: &Path) -> Result<Vec<PathBuf>> {
    let releases = Vec::from_iter(RELEASES.filter(|&it| llvm::installation(it).is_ok()));
    if releases.is_empty() {
        let (first, last) = RELEASES.into_inner();
        return Err(format!(
            "instrlower's plugin needs the headers of LLVM {first} to {last}, and none were found: \
             install those of your compiler's release (llvm-N-dev on Debian), and put its \
             llvm-config-N or llvm-config on PATH. `clang --version` and `rustc -vV` name the release"
        )
        .into());
    }
    let (target_dir, host) = (scratch.join("target"), env::var("HOST")?);
    let built = target_dir.join(&host).join("release");
    let cargo = |package: &Path, arguments: &[&str]| -> Result<()> {
        let status = Command::new(env::var_os("CARGO").ok_or("CARGO is not set")?)
            .args(["build", "--release", "--locked", "--target", &host])
            .args(arguments)
            .current_dir(package)
            .env("CARGO_TARGET_DIR", &target_dir)
            .env("CARGO_BUILD_BUILD_DIR", &target_dir)
            // These are meant for the program. A static C library, say, would not suit a plugin.
            .env("CARGO_ENCODED_RUSTFLAGS", "")
            .env("RUSTC_WORKSPACE_WRAPPER", "")
            .stdout(io::stderr())
            .status()?;
        match status.success() {
            true => Ok(()),
            false => Err(format!("cannot build {} {arguments:?}", package.display()).into()),
        }
    };
    let mut files = Vec::new();
    for release in releases {
        let feature = format!("--features=llvm{release}");
        cargo(root, &["--no-default-features", &feature])?;
        let plugin = plugin_in(scratch, release);
        fs::copy(built.join("libinstrlower.so"), &plugin)?;
        files.push(plugin);
    }
    cargo(&root.join("crates/runtime"), &[])?;
    files.push(built.join(RUNTIME));
    Ok(files)
}
