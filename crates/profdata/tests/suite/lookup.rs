//! Finding a function by its name and hash.

use instrlower_profdata::{FunctionHash, NameHash, Profile, Reader};
use proptest::prelude::*;

use crate::model::{runs, seeded};
use crate::raw_builder::RAW;
use crate::support::{merge_profiles, text};

fn parse(fields: &str) -> Vec<Profile> {
    Reader::default().parse(text(fields).as_bytes()).unwrap()
}

fn count(profile: &Profile, name: &str, hash: u64) -> Option<u64> {
    Some(profile.find(name, FunctionHash(hash))?.counters()[0])
}

proptest! {
    #![proptest_config(seeded(50))]

    #[test]
    fn every_function_is_found(runs in runs(40, 1)) {
        let read = Reader::default().parse(&RAW.build(&runs[0])).unwrap();
        let merged = merge_profiles(&[("input", &read)]);
        for profile in [&read[0], merged.profile()] {
            for wanted in &runs[0] {
                let found = profile.find(&wanted.name, FunctionHash(wanted.hash)).unwrap();
                prop_assert_eq!(found.name(), &wanted.name);
                prop_assert_eq!(found.hash().0, wanted.hash);
                prop_assert_eq!(found.counters(), &wanted.counters);
            }
        }
    }
}

#[test]
fn a_hash_mismatch_differs_from_an_absent_function() {
    let profile = &parse("f 9 1 90 g 5 1 50 f 0 1 7 f 3 1 30")[0];
    let hashes = |name: &[u8]| -> Vec<u64> {
        let functions = profile.functions_named(NameHash::of(name));
        functions.map(|function| function.hash().0).collect()
    };
    assert_eq!(
        [0, 3, 5, 9, 10].map(|hash| count(profile, "f", hash)),
        [Some(7), Some(30), None, Some(90), None]
    );
    assert_eq!(hashes(b"f"), [0, 3, 9]);
    assert_eq!(count(profile, "h", 5), None);
    assert!(hashes(b"h").is_empty());
    assert_eq!(count(&Profile::default(), "f", 0), None);
}

#[test]
fn a_repeated_function_gives_its_first_record_until_it_is_merged() {
    let read = parse("f 1 1 2 f 1 1 3");
    assert_eq!(count(&read[0], "f", 1), Some(2));
    assert_eq!(
        count(merge_profiles(&[("input", &read)]).profile(), "f", 1),
        Some(5)
    );
}

#[test]
fn lookups_follow_a_filter_and_spare_an_earlier_copy() {
    let mut merged = merge_profiles(&[("input", &parse("a 1 1 0 b 1 1 2 c 1 1 3"))]);
    let counts = |profile: &Profile| ["a", "b", "c"].map(|name| count(profile, name, 1));
    assert_eq!(counts(merged.profile()), [Some(0), Some(2), Some(3)]);
    merged.retain_executed();
    let copy = merged.profile().clone();
    merged.retain_names(|name| name != b"b");
    assert_eq!(counts(merged.profile()), [None, None, Some(3)]);
    assert_eq!(counts(&copy), [None, Some(2), Some(3)]);
}
