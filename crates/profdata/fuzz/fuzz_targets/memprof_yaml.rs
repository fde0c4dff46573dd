//! Fuzzes the reader of heap profiles in YAML, and the merge and the writers with whatever it accepts.

#![no_main]

#[path = "../../tests/suite/invariants.rs"]
mod invariants;

use instrlower_profdata::Reader;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if !bytes.starts_with(b"---") {
        return;
    }
    invariants::check(bytes);
    for profile in Reader::default().parse(bytes).into_iter().flatten() {
        let mut printed = Vec::new();
        profile.write_heap_profile(&mut printed).unwrap();
        Reader::default()
            .parse(&printed)
            .expect("what we print, we read");
    }
});
