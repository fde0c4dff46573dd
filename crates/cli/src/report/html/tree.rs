//! The source files, arranged by directory, and the names of their pages.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use instrlower_coverage::{File, Summary};

use super::site::PAGES;
use super::text::Text;
use crate::data::digest;

pub struct Directory<'a> {
    /// Several components, where each holds nothing but the next. The top is named as the root is.
    name: PathBuf,
    /// Its anchor in the index.
    pub id: String,
    pub summary: Summary,
    pub directories: Vec<Directory<'a>>,
    pub files: Vec<Leaf<'a>>,
}

#[derive(Clone)]
pub struct Leaf<'a> {
    pub file: &'a File,
    /// The components of the path that is shown.
    components: Vec<&'a OsStr>,
    /// Its page in the report's directory. No character in it needs escaping.
    pub page: String,
}

impl<'a> Directory<'a> {
    /// `names` has the path to show for each file.
    pub fn of(files: &'a [File], names: &'a [PathBuf], root: &Path) -> Self {
        let mut taken = HashSet::new();
        let mut leaves = Vec::from_iter(files.iter().zip(names).map(|(file, shown)| Leaf {
            file,
            components: shown.iter().collect(),
            page: page_name(shown, &mut taken),
        }));
        // What is outside the project goes last.
        leaves.sort_by_cached_key(|leaf| {
            let is_outside = leaf.parent().first() == Some(&OsStr::new("/"));
            (
                is_outside,
                leaf.parent().to_vec(),
                leaf.components.last().copied(),
            )
        });
        let name = root.file_name().map_or(root, Path::new);
        Self::holding(&leaves, 0, name.into())
    }

    /// `leaves` are sorted by their parents, which have their first `depth` components in common.
    fn holding(leaves: &[Leaf<'a>], depth: usize, name: PathBuf) -> Self {
        let (files, deeper) =
            leaves.split_at(leaves.partition_point(|l| l.parent().len() == depth));
        let groups = deeper.chunk_by(|a, b| a.parent()[depth] == b.parent()[depth]);
        let directories = groups.map(|group| {
            let (first, last) = (group[0].parent(), group[group.len() - 1].parent());
            let shared = first.iter().zip(last).take_while(|(a, b)| a == b).count();
            Self::holding(group, shared, first[depth..shared].iter().collect())
        });
        let path = PathBuf::from_iter(leaves.first().map_or(&[][..], |l| &l.parent()[..depth]));
        Self {
            name,
            id: format!("d{}", digest(path.as_os_str().as_bytes())),
            summary: (leaves.iter()).fold(Summary::default(), |sum, l| sum + l.file.summary),
            directories: directories.collect(),
            files: files.to_vec(),
        }
    }

    pub fn name(&self) -> Text<&[u8]> {
        Text(self.name.as_os_str().as_bytes())
    }

    /// Every file in or under it, with the directories that lead there, this one first.
    pub fn leaves(&self) -> Vec<(Vec<&Self>, &Leaf<'a>)> {
        let mut leaves = Vec::from_iter(self.directories.iter().flat_map(Self::leaves));
        leaves.extend(self.files.iter().map(|leaf| (Vec::new(), leaf)));
        for (ancestors, _) in &mut leaves {
            ancestors.insert(0, self);
        }
        leaves
    }
}

impl<'a> Leaf<'a> {
    pub fn name(&self) -> Text<&[u8]> {
        Text(self.components.last().map_or(b"", |name| name.as_bytes()))
    }

    fn parent(&self) -> &[&'a OsStr] {
        self.components.split_last().map_or(&[], |(_, rest)| rest)
    }
}

/// A short name that depends on the path alone, so that links into a report outlive the next one.
fn page_name(shown: &Path, taken: &mut HashSet<String>) -> String {
    let name = shown.file_name().unwrap_or_default().as_bytes();
    let words = name.split(|byte| !byte.is_ascii_alphanumeric());
    let words = words.filter(|word| !word.is_empty());
    let hint = words.flat_map(|word| word.iter().chain(b"-")).take(48);
    let mut stem = String::from_iter(hint.map(|&byte| char::from(byte)));
    stem += &digest(shown.as_os_str().as_bytes());
    // Two paths to one file can be shown alike.
    while !taken.insert(stem.clone()) {
        stem.push('_');
    }
    format!("{PAGES}/{stem}.html")
}
