//! The runtime's layers depend one way, and no layer's modules form a cycle.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

/// From the bottom up.
const LAYERS: [&str; 8] = [
    "arch", "os", "image", "counts", "slab", "store", "pool", "entry",
];

fn children(directory: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(directory).unwrap();
    entries.map(|entry| entry.unwrap().path()).collect()
}

/// A module's own code. Its tests come last, and may use anything.
fn code(module: &Path) -> String {
    if module.is_dir() {
        return code(&module.join("mod.rs"));
    }
    let text = fs::read_to_string(module).unwrap();
    text.split("mod tests {").next().unwrap().to_owned()
}

/// The names that follow `prefix`, directly or in braces.
fn named_after(prefix: &str, code: &str) -> BTreeSet<String> {
    let first_word = |path: &str| {
        let is_end = |c: char| !c.is_alphanumeric() && c != '_';
        path.trim().split(is_end).next().unwrap().to_owned()
    };
    let paths = code.split(prefix).skip(1);
    paths
        .flat_map(|rest| match rest.strip_prefix('{') {
            Some(list) => list.split(';').next().unwrap().split(',').collect(),
            None => vec![rest],
        })
        .map(first_word)
        .collect()
}

fn modules(layer: &str) -> Vec<PathBuf> {
    children(
        &Path::new(env!("CARGO_MANIFEST_DIR"))
            .join("src")
            .join(layer),
    )
}

#[test]
fn a_layer_uses_only_those_below_it() {
    assert_eq!(modules("").len(), LAYERS.len() + ["lib.rs"].len());
    for (height, layer) in LAYERS.into_iter().enumerate().skip(1) {
        let code: String = modules(layer).iter().map(|module| code(module)).collect();
        let used = named_after("crate::", &code);
        assert!(!used.is_empty());
        for name in used {
            assert!(LAYERS[..height].contains(&&*name), "{layer} uses {name}");
        }
    }
}

#[test]
fn no_modules_form_a_cycle() {
    for layer in LAYERS {
        let name = |module: &Path| module.file_stem().unwrap().to_str().unwrap().to_owned();
        let mut uses: BTreeMap<_, _> = (modules(layer).iter())
            .map(|module| (name(module), named_after("super::", &code(module))))
            .collect();
        while !uses.is_empty() {
            let left = uses.clone();
            uses.retain(|_, used| used.iter().any(|name| left.contains_key(name)));
            assert!(uses.len() < left.len(), "a cycle in {layer}: {uses:?}");
        }
    }
}
