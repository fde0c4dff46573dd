//! What must hold for any bytes at all. The fuzz targets share this with the property tests.

use instrlower_profdata::{MergeOptions, Merged, Merger, Profile, ProfileKind, Reader, Target};

/// Merges `runs` reads of a file.
fn merge(runs: usize, mut read: impl FnMut() -> Option<Vec<Profile>>) -> Option<Merged> {
    let mut options = MergeOptions::default();
    options.keep_vtable_names = true;
    let mut merger = Merger::new(options);
    for _ in 0..runs {
        merger.add("input", &read()?, 1).ok()?;
    }
    Some(merger.finish())
}

fn merge_once(bytes: &[u8]) -> Merged {
    merge(1, || Reader::default().parse(bytes).ok()).expect("what we write, we read")
}

fn indexed(merged: &Merged) -> Vec<u8> {
    let newest = Target::for_llvm(22).unwrap();
    merged
        .to_indexed(newest)
        .expect("the newest version holds everything")
        .bytes
}

fn counts(merged: &Merged) -> Vec<impl Ord + std::fmt::Debug> {
    let functions = merged.profile().functions();
    let mut counts: Vec<_> = functions
        .map(|f| (f.name(), f.hash(), f.counters(), f.bitmap()))
        .collect();
    counts.sort();
    counts
}

/// The bytes are refused, or they merge alike with and without a reader's memory of them, and
/// survive both output formats.
pub fn check(bytes: &[u8]) {
    check_input(|reader| reader.parse(bytes).ok());
}

/// The same, for whatever `read` reads.
pub fn check_input(read: impl Fn(&Reader) -> Option<Vec<Profile>>) {
    // The short cuts for a known program are all in use by its fourth run.
    const RUNS: usize = 4;
    let reader = Reader::default();
    let remembering = merge(RUNS, || read(&reader));
    let forgetting = merge(RUNS, || read(&Reader::default()));
    assert_eq!(
        remembering.as_ref().map(indexed),
        forgetting.as_ref().map(indexed)
    );
    let Some(merged) = remembering else { return };
    assert_eq!(counts(&merge_once(&indexed(&merged))), counts(&merged));
    if let Ok(text) = merged.to_text() {
        assert_eq!(counts(&merge_once(&text.bytes)), counts(&merged));
    }
    if merged.profile().kind().contains(ProfileKind::MEMPROF) {
        check_heap_profile(&merged);
    }
}

fn with_heap_version(merged: &Merged, version: u32) -> Vec<u8> {
    let target = Target::default().with_version(12).unwrap();
    let target = target.with_memprof_version(version).unwrap();
    let file = merged.to_indexed(target.with_full_memprof_schema());
    file.expect("every version can be written").bytes
}

fn printed(merged: &Merged) -> Vec<u8> {
    let mut yaml = Vec::new();
    merged.profile().write_heap_profile(&mut yaml).unwrap();
    yaml
}

/// Every version of the section keeps what version 3 has a place for, and merging the newest again
/// changes no byte.
fn check_heap_profile(merged: &Merged) {
    let expected = printed(&merge_once(&with_heap_version(merged, 3)));
    for version in [0, 1, 2, 4] {
        let converted = merge_once(&with_heap_version(merged, version));
        let back = merge_once(&with_heap_version(&converted, 3));
        assert!(printed(&back) == expected, "through version {version}");
    }
    let newest = with_heap_version(merged, 4);
    assert!(with_heap_version(&merge_once(&newest), 4) == newest);
}
