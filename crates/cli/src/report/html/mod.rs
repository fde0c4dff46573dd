//! `--html`: a static report, which needs no network and can be read without JavaScript.
//!
//! | Job | Modules |
//! |---|---|
//! | The directory of pages, and which files in it are ours | `site` |
//! | The index, and its tree of directories | `index`, `tree` |
//! | A source file's page | `file`, `functions`, `listing`, `line_tests` |
//! | What all pages share | `frame`, `figures`, `text` |

mod figures;
mod file;
mod frame;
mod functions;
mod index;
mod line_tests;
mod listing;
mod site;
#[cfg(test)]
mod tests;
mod text;
mod tree;

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::Result;
use instrlower_coverage::Coverage;

use crate::per_test::LineTests;
use site::Site;
use tree::Directory;

const INDEX: &str = "index.html";
const ASSETS: [(&str, &str); 2] = [
    ("report.css", include_str!("report.css")),
    ("report.js", include_str!("report.js")),
];

/// What a report says besides its counts.
pub struct Page<'a> {
    /// The working directory, which gives the report its title. A relative `File::path` is in it.
    pub root: &'a Path,
    /// The path by which to show a `File::path`.
    pub name: &'a dyn Fn(&Path) -> PathBuf,
    /// Plain-text lines about the whole report, for the top of the index.
    pub notes: &'a [String],
    /// With `--diff`, the revision. `File::lines`, `branches` and `summary` then hold only the
    /// changed lines, while `segments` stay whole.
    pub changed_since: Option<&'a str>,
    /// If the counts have tests' names.
    pub tests: Option<&'a LineTests>,
}

/// Fails if any report in `directory` would replace a file that is not ours. Changes nothing.
pub fn check(directory: &Path) -> Result<()> {
    Site::at(directory).check(fixed_names())
}

/// Replaces the report in `directory`. Its entry is `index.html`.
pub fn write(coverage: &Coverage, page: &Page, directory: &Path) -> Result<()> {
    let names = Vec::from_iter(coverage.files.iter().map(|file| (page.name)(&file.path)));
    let tree = Directory::of(&coverage.files, &names, page.root);
    let leaves = tree.leaves();
    let site = Site::at(directory);
    let pages = leaves.iter().map(|(_, leaf)| leaf.page.as_str());
    site.check(
        fixed_names()
            .chain(page.tests.map(|_| line_tests::SCRIPT))
            .chain(pages),
    )?;
    site.clear()?;
    for (name, text) in ASSETS {
        site.add(name, |out| out.write_all(text.as_bytes()))?;
    }
    if let Some(tests) = page.tests {
        site.add(line_tests::SCRIPT, |out| {
            line_tests::write_names(out, &tests.names)
        })?;
    }
    for (ancestors, leaf) in &leaves {
        site.add(&leaf.page, |out| file::write(out, page, ancestors, leaf))?;
    }
    site.add(INDEX, |out| index::write(out, page, &tree))
}

fn fixed_names<'a>() -> impl Iterator<Item = &'a str> {
    [INDEX].into_iter().chain(ASSETS.map(|(name, _)| name))
}
