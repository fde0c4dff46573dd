//! The report's directory, which may hold other files too.
//!
//! Each file of ours begins with a comment that gives its own name. So no list of them can be lost
//! or go stale, and a copy that the user has made under another name is the user's.

use std::io::{self, BufWriter, Read, Write};
use std::path::Path;

use anyhow::{Result, ensure};
use fs_err as fs;

/// The subdirectory with a page for each source file.
pub const PAGES: &str = "files";

pub struct Site<'a> {
    root: &'a Path,
}

impl<'a> Site<'a> {
    pub fn at(root: &'a Path) -> Self {
        Self { root }
    }

    /// Fails unless each of the names is free or ours.
    pub fn check<'n>(&self, names: impl Iterator<Item = &'n str>) -> Result<()> {
        ensure!(
            self.root.is_dir() || !self.root.exists(),
            "{} is not a directory; give --html a new or empty one",
            self.root.display()
        );
        // A symbolic link is in the way too, since it would lead our writes elsewhere.
        let entry = |name| self.root.join(name).symlink_metadata();
        let is_in_the_way = |&name: &&'n str| match name {
            PAGES => entry(name).is_ok_and(|entry| !entry.is_dir()),
            _ => entry(name).is_ok() && !self.is_ours(name),
        };
        let obstacle = [PAGES].into_iter().chain(names).find(is_in_the_way);
        ensure!(
            obstacle.is_none(),
            "{} is in the report's way, and instrlower did not make it; move it, or give --html \
             another directory",
            self.root.join(obstacle.unwrap_or_default()).display()
        );
        Ok(())
    }

    /// Leaves the directories there, with no file of ours in them.
    pub fn clear(&self) -> Result<()> {
        fs::create_dir_all(self.root.join(PAGES))?;
        for directory in [Path::new(""), Path::new(PAGES)] {
            for entry in fs::read_dir(Path::new(".").join(self.root).join(directory))? {
                let name = directory.join(entry?.file_name());
                if name.to_str().is_some_and(|name| self.is_ours(name)) {
                    fs::remove_file(self.root.join(name))?;
                }
            }
        }
        Ok(())
    }

    pub fn add(
        &self,
        name: &str,
        contents: impl FnOnce(&mut BufWriter<fs::File>) -> io::Result<()>,
    ) -> Result<()> {
        let mut file = fs::File::create_new(self.root.join(name))?;
        // Unbuffered, so that a file which a kill cuts short is still known to be ours.
        file.write_all(mark(name).as_bytes())?;
        let mut out = BufWriter::with_capacity(64 << 10, file);
        contents(&mut out)?;
        Ok(out.flush()?)
    }

    fn is_ours(&self, name: &str) -> bool {
        let (path, mark) = (self.root.join(name), mark(name));
        let mut start = vec![0; mark.len()];
        path.symlink_metadata().is_ok_and(|entry| entry.is_file())
            && (fs::File::open(path).and_then(|mut file| file.read_exact(&mut start))).is_ok()
            && start == mark.as_bytes()
    }
}

fn mark(name: &str) -> String {
    let words = format!("instrlower made {name}, and its next report here replaces it.");
    match name.ends_with(".html") {
        true => format!("<!DOCTYPE html><!-- {words} -->\n"),
        false => format!("/* {words} */\n"),
    }
}
