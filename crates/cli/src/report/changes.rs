//! The lines that `--diff` means, by asking git.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::ffi::OsStr;
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};

use super::files::Files;
use crate::git;

const EVERY_LINE: Range<u32> = 0..u32::MAX;

pub struct Revision {
    /// As the user gave it.
    pub name: String,
    commit: String,
    work_tree: PathBuf,
}

pub struct Changes {
    /// For each source file that has changed, its new and changed lines in order.
    lines: HashMap<PathBuf, Vec<Range<u32>>>,
    /// Changed files of C, C++ or Rust that no binary has.
    pub unbuilt: BTreeSet<PathBuf>,
}

impl Changes {
    pub fn has(&self, source: &Path, line: u32) -> bool {
        self.lines.get(source).is_some_and(|ranges| {
            let first = ranges.partition_point(|range| range.end <= line);
            ranges.get(first).is_some_and(|range| range.contains(&line))
        })
    }
}

impl Revision {
    pub fn find(name: &OsStr) -> Result<Self> {
        let work_tree = git::top(Path::new(".")).context("--diff needs a git work tree")?;
        let name = name.to_string_lossy().into_owned();
        let commit = git::commit(&work_tree, &name).map_err(|it| anyhow!("--diff {it:#}"))?;
        Ok(Self {
            name,
            commit,
            work_tree,
        })
    }

    /// Compares the revision with the working tree. A file that git neither tracks nor ignores is all new.
    pub fn changes(&self, sources: &HashSet<&Path>, files: &Files) -> Result<Changes> {
        let diff = format!(
            "--literal-pathspecs diff {} --find-renames --no-ext-diff --no-textconv --no-color",
            self.commit
        );
        let listing = git::run(&self.work_tree, &format!("{diff} --name-status -z --"), &[])?;
        let mut fields = git::names(&listing);
        // A renamed file has its old name and then its new one.
        let mut changed = HashMap::new();
        while let Some(status) = fields.next() {
            let count = if status.as_bytes().starts_with(b"R") {
                2
            } else {
                1
            };
            let names = Vec::from_iter(fields.by_ref().take(count));
            changed.extend(
                names
                    .last()
                    .map(|new| (self.work_tree.join(new), names.clone())),
            );
        }
        let listing = git::run(
            &self.work_tree,
            "ls-files -z --others --exclude-standard",
            &[],
        )?;
        let untracked: HashSet<_> = git::names(&listing)
            .map(|name| self.work_tree.join(name))
            .collect();

        let patch =
            format!("{diff} --unified=0 --inter-hunk-context=0 --text --ignore-cr-at-eol --");
        let mut changes = HashMap::new();
        let is_code = |path: &&PathBuf| {
            let extension = path.extension().unwrap_or_default();
            ["c", "cc", "cpp", "cxx", "rs"]
                .iter()
                .any(|it| *it == extension)
                && path.exists()
        };
        let mut unbuilt: BTreeSet<_> = changed
            .keys()
            .chain(&untracked)
            .filter(is_code)
            .cloned()
            .collect();
        for &source in sources {
            let path = files.real_path(source);
            unbuilt.remove(&path);
            if untracked.contains(&path) {
                changes.insert(source.to_owned(), vec![EVERY_LINE]);
            } else if let Some(names) = changed.get(&path) {
                let patch = git::run(&self.work_tree, &patch, names)?;
                let lines = String::from_utf8_lossy(&patch)
                    .lines()
                    .filter_map(new_lines)
                    .collect();
                changes.insert(source.to_owned(), lines);
            }
        }
        Ok(Changes {
            lines: changes,
            unbuilt,
        })
    }
}

/// Reads the header of a hunk, such as `@@ -3 +4,2 @@`.
fn new_lines(line: &str) -> Option<Range<u32>> {
    let new = line
        .strip_prefix("@@ -")?
        .split(' ')
        .nth(1)?
        .strip_prefix('+')?;
    let (first, count) = new.split_once(',').unwrap_or((new, "1"));
    let first: u32 = first.parse().ok()?;
    Some(first..first.checked_add(count.parse().ok()?)?)
}
