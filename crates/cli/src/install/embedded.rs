//! The plugins and the runtime that `build.rs` has put inside this program, because `cargo install`
//! installs nothing but programs. Compilers need them as files, so they go to the user's cache.

use std::env;
use std::fs::{DirBuilder, Permissions};
use std::io::Write;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use fs_err as fs;

pub struct File {
    name: &'static str,
    /// Of the contents. It names the file's directory, so that builds of this program keep apart.
    digest: &'static str,
    contents: &'static [u8],
}

static FILES: &[File] = &include!(concat!(env!("OUT_DIR"), "/embedded.rs"));

pub fn find(name: &str) -> Option<&'static File> {
    FILES.iter().find(|file| file.name == name)
}

impl File {
    pub fn unpack(&self) -> Result<PathBuf> {
        Ok(unpack(self.digest, &[(self.name, self.contents)])?.join(self.name))
    }
}

/// Writes files to the cache's directory `digest`, and returns that. Many processes may do this at once.
/// A copy that is damaged is replaced.
pub fn unpack(digest: &str, files: &[(&str, &[u8])]) -> Result<PathBuf> {
    (cache().and_then(|cache| unpack_under(&cache, digest, files))).with_context(|| {
        format!(
            "cannot unpack {} (XDG_CACHE_HOME chooses another place for it)",
            files[0].0
        )
    })
}

fn unpack_under(cache: &Path, digest: &str, files: &[(&str, &[u8])]) -> Result<PathBuf> {
    let directory = cache.join(digest);
    make_private_directory(cache)?;
    make_private_directory(&directory)?;
    for &(name, contents) in files {
        let path = directory.join(name);
        if !fs::read(&path).is_ok_and(|copy| copy == contents) {
            path.parent().map(make_private_directory).transpose()?;
            let mut file = tempfile::NamedTempFile::new_in(&directory)?;
            file.write_all(contents)?;
            fs::set_permissions(file.path(), Permissions::from_mode(0o444))?;
            file.persist(&path)?;
        }
    }
    Ok(directory)
}

fn cache() -> Result<PathBuf> {
    let chosen = env::var_os("XDG_CACHE_HOME").map(PathBuf::from);
    let base = (chosen.filter(|path| path.is_absolute()))
        .or_else(|| Some(env::home_dir()?.join(".cache")))
        .context("this user has no home directory")?;
    Ok(base.join("instrlower"))
}

/// Compilers run the code in it, so nobody else may be able to change that.
fn make_private_directory(path: &Path) -> Result<()> {
    (DirBuilder::new().recursive(true).mode(0o700).create(path))
        .with_context(|| format!("cannot make {}", path.display()))?;
    let metadata = fs::metadata(path)?;
    ensure!(
        metadata.uid() == rustix::process::geteuid().as_raw() && metadata.mode() & 0o022 == 0,
        "another user can write to {}",
        path.display()
    );
    Ok(())
}
