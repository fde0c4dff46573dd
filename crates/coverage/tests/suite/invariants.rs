//! What holds for any input at all. The fuzz target uses this too.

use std::io;
use std::path::Path;

use instrlower_coverage::{Binary, BinaryError, Coverage, Mapping, Selection};
use instrlower_profdata::Reader;

/// An input is a binary, and then perhaps a text profile that begins with this.
const PROFILE_START: &[u8] = b":fe\n";

/// Takes an input through every layer, by way of a file at `path`.
pub fn check_input(input: &[u8], path: &Path) -> Result<(), BinaryError> {
    let mut windows = input.windows(PROFILE_START.len());
    let start = windows.rposition(|window| window == PROFILE_START);
    let (binary, profile) = input.split_at(start.unwrap_or(input.len()));
    let profiles = Reader::default().parse(profile).unwrap_or_default();
    let profile = profiles.into_iter().next().unwrap_or_default();

    std::fs::write(path, binary).unwrap();
    let binary = Binary::open(path)?;
    let sources = binary.sources();
    let mut mapping = Mapping::default();
    if let Err(error) = mapping.add(&binary) {
        assert!(!error.is_uninstrumented());
        assert!(mapping.coverage(&profile, &Selection::ALL).files.is_empty());
        return Err(error);
    }
    sources?;

    let once = mapping.coverage(&profile, &Selection::ALL);
    check_coverage(&once);
    // Millions of lines are allowed, but would slow a fuzzer down.
    if once
        .files
        .iter()
        .map(|file| file.lines.len())
        .sum::<usize>()
        > 10_000
    {
        return Ok(());
    }
    once.write_lcov(&mut io::sink()).unwrap();
    once.write_json(&mut io::sink()).unwrap();
    mapping.add(&binary)?;
    assert_eq!(
        mapping.coverage(&profile, &Selection::ALL).summary(),
        once.summary()
    );
    let odd_lines = Selection {
        line: Some(&|_, line| line % 2 == 1),
        ..Selection::ALL
    };
    check_coverage(&mapping.coverage_by_binary(&profile, &[Some(&profile), None], &odd_lines));
    Ok(())
}

/// What the model's documentation promises.
pub fn check_coverage(coverage: &Coverage) {
    assert!((coverage.files).is_sorted_by(|a, b| a.path.as_os_str() < b.path.as_os_str()));
    for file in &coverage.files {
        assert!(file.lines.is_sorted_by(|a, b| a.number < b.number));
        assert!(file.segments.is_sorted_by_key(|segment| segment.start));
        assert!(file.branches.is_sorted_by_key(|branch| branch.start));
        assert!(file.functions.iter().all(|it| it.start <= it.end));
        let all = file.summary;
        for tally in [all.lines, all.functions, all.regions, all.branches] {
            assert!(tally.covered <= tally.total);
        }
    }
}
