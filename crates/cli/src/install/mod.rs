//! Finds the plugins and the runtime that came with this program.
//!
//! | Installed by | They are |
//! |---|---|
//! | `scripts/build`, or a CMake build that is not installed | beside the program |
//! | `cmake --install`, the `.tar.gz` or the `.deb` | in the prefix's library directory |
//! | The `.deb` of one more plugin | in `instrlower/` under that directory |
//! | `cargo install` | [inside the program](embedded) |

mod embedded;
mod headers;

use std::env;
use std::ffi::OsStr;
use std::ops::RangeInclusive;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use anyhow::{Result, anyhow, ensure};
use fs_err as fs;

pub use headers::headers;

/// The LLVM releases for which a plugin can be built.
pub const RELEASES: RangeInclusive<u32> = 16..=22;

const RUNTIME: &str = "libinstrlower_rt.a";

/// From the program's directory: the file in which CMake has written the way to the library directory.
const LIBDIR_FILE: &str = "../share/instrlower/libdir";

/// From the program's directory: what dpkg keeps if it has installed the program.
const DPKG_RECORD: &str = "../../var/lib/dpkg/info/instrlower.list";

/// Symbolic links to the program are resolved in this.
static PROGRAM_DIRECTORY: LazyLock<PathBuf> = LazyLock::new(|| {
    let mut path = env::current_exe().unwrap_or_default();
    path.pop();
    path
});

static LIBRARY_DIRECTORY: LazyLock<Option<PathBuf>> = LazyLock::new(|| {
    let relative = fs::read(PROGRAM_DIRECTORY.join(LIBDIR_FILE)).ok()?;
    fs::canonicalize(PROGRAM_DIRECTORY.join(OsStr::from_bytes(relative.trim_ascii_end()))).ok()
});

fn on_disk(name: &str) -> Option<PathBuf> {
    let in_prefix = (LIBRARY_DIRECTORY.iter()).flat_map(|it| [it.clone(), it.join("instrlower")]);
    (in_prefix.chain([PROGRAM_DIRECTORY.clone()]))
        .map(|directory| directory.join(name))
        .find(|path| path.is_file())
}

fn find(name: &str) -> Option<Result<PathBuf>> {
    match embedded::find(name) {
        Some(file) => Some(file.unpack()),
        None => on_disk(name).map(Ok),
    }
}

fn plugin_name(release: u32) -> String {
    format!("libinstrlower-{release}.so")
}

/// The releases that have a plugin, newest first.
pub fn releases() -> Vec<u32> {
    let has_plugin = |&release: &u32| {
        let name = plugin_name(release);
        embedded::find(&name).is_some() || on_disk(&name).is_some()
    };
    RELEASES.rev().filter(has_plugin).collect()
}

/// The error says how to get it.
pub fn plugin(release: u32) -> Result<PathBuf> {
    ensure!(
        RELEASES.contains(&release),
        "LLVM {release} is not supported; use a compiler that is built on LLVM {} to {} ({})",
        RELEASES.start(),
        RELEASES.end(),
        inventory()
    );
    find(&plugin_name(release)).unwrap_or_else(|| {
        let (inventory, cure) = (inventory(), Origin::detect().way_to_add(release));
        Err(anyhow!(
            "there is no plugin for LLVM {release} ({inventory}); {cure}"
        ))
    })
}

pub fn runtime() -> Result<PathBuf> {
    find(RUNTIME).unwrap_or_else(|| {
        let cure = Origin::detect().way_to_repair();
        Err(anyhow!("{RUNTIME} is missing; {cure}"))
    })
}

fn inventory() -> String {
    let releases = Vec::from_iter(releases().iter().rev().map(u32::to_string));
    match &releases[..] {
        [] => "no plugin is installed".into(),
        _ => format!("installed: {}", releases.join(", ")),
    }
}

/// How this program came to be where it is.
enum Origin {
    Checkout,
    BuildTree,
    Prefix,
    Deb,
    Cargo,
    /// It was copied without its files.
    Alone,
}

impl Origin {
    fn detect() -> Self {
        let has = |relative: &str| PROGRAM_DIRECTORY.join(relative).exists();
        if embedded::find(RUNTIME).is_some() {
            Self::Cargo
        } else if has(LIBDIR_FILE) && has(DPKG_RECORD) {
            Self::Deb
        } else if has(LIBDIR_FILE) {
            Self::Prefix
        } else if has("CMakeFiles") {
            Self::BuildTree
        } else if has("deps") {
            Self::Checkout
        } else {
            Self::Alone
        }
    }

    fn way_to_add(&self, release: u32) -> String {
        match self {
            Self::Checkout => format!("build it with `scripts/build --llvm {release}`"),
            Self::BuildTree => format!(
                "configure another build directory with -DCMAKE_C_COMPILER=clang-{release}, \
                 and use its instrlower"
            ),
            Self::Prefix => format!(
                "build instrlower with -DCMAKE_C_COMPILER=clang-{release} and install it into {}, \
                 or unpack the .tar.gz for llvm{release} over that",
                prefix().display()
            ),
            Self::Deb => format!(
                "install the package instrlower-plugin-llvm{release}, which cpack makes in a build \
                 with -DCMAKE_C_COMPILER=clang-{release}"
            ),
            Self::Cargo => format!(
                "install that release's headers (Debian: llvm-{release}-dev), put \
                 llvm-config-{release} on PATH, and repeat `cargo install` with --force"
            ),
            Self::Alone => self.way_to_repair(),
        }
    }

    fn way_to_repair(&self) -> String {
        match self {
            Self::Checkout => "run `scripts/build`".into(),
            Self::BuildTree => "run `cmake --build` again".into(),
            Self::Prefix => format!("install instrlower into {} again", prefix().display()),
            Self::Deb => "install the package instrlower again".into(),
            Self::Cargo => "repeat `cargo install` with --force".into(),
            Self::Alone => format!(
                "the program in {} is apart from the files that came with it, so make a symbolic \
                 link to the original in place of a copy",
                PROGRAM_DIRECTORY.display()
            ),
        }
    }
}

fn prefix() -> &'static Path {
    PROGRAM_DIRECTORY.parent().unwrap_or(&PROGRAM_DIRECTORY)
}
