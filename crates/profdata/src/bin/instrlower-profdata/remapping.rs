//! Reads the file of `merge --remapping-file`: an old and a new function name on each line.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Result, bail};

use crate::list_file::text_lines;
use crate::report::report;

/// The new name for each old one. As in LLVM, the first line that has a name decides.
pub fn read(path: &Path) -> Result<BTreeMap<Vec<u8>, Vec<u8>>> {
    let mut new_names = BTreeMap::new();
    for (number, line) in text_lines(path)? {
        let place = || format!("{}: line {number}", path.display());
        let words: Vec<_> = line
            .split(u8::is_ascii_whitespace)
            .filter(|word| !word.is_empty())
            .collect();
        let [old, new] = words[..] else {
            let (place, found) = (place(), words.len());
            bail!("{place}: wanted two words, an old name and a new one, found {found}");
        };
        if new_names
            .entry(old.to_vec())
            .or_insert_with(|| new.to_vec())
            != new
        {
            let (place, old) = (place(), String::from_utf8_lossy(old));
            report(
                "warning",
                format_args!("{place} is ignored, since an earlier line renames {old}"),
            );
        }
    }
    Ok(new_names)
}
