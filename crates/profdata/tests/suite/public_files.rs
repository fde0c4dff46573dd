//! LLVM's own test inputs, kept outside the repository in `../shared/profiles`.

use std::fs;
use std::path::Path;

use crate::installed::skip;
use crate::support::{Outcome, Scratch, TOOL};

#[test]
fn each_gives_its_expected_text_or_is_refused() {
    let directory = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared/profiles");
    let Ok(manifest) = fs::read_to_string(directory.join("MANIFEST.tsv")) else {
        return skip("../shared/profiles");
    };
    let scratch = Scratch::new();
    let names: Vec<_> = manifest
        .lines()
        .skip(1)
        .filter_map(|row| row.split('\t').next())
        .collect();
    assert!(!names.is_empty());
    for name in names {
        let merge =
            |options: &str| Outcome::of(scratch.command(TOOL, options).arg(directory.join(name)));
        let Ok(expected) = fs::read_to_string(directory.join(format!("expected/{name}.txt")))
        else {
            merge("merge --text").fails(&[name, "line "]);
            continue;
        };
        assert_eq!(merge("merge --text").succeeds().text(), expected, "{name}");
        merge("merge -o indexed").succeeds();
        assert_eq!(
            scratch.ours("merge --text indexed").succeeds().text(),
            expected,
            "{name}, indexed"
        );
    }
}
