//! Fuzzes the text reader, and the merge and the writers with whatever it accepts.

#![no_main]

#[path = "../../tests/suite/invariants.rs"]
mod invariants;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if !bytes.starts_with(b"\xfflprof") && !instrlower_profdata::is_raw_profile(bytes) {
        invariants::check(bytes);
    }
});
