//! Fuzzes the reader of raw MemProf files, and the merge and the writers with whatever it accepts.
//!
//! The variable `PROFILED_BINARY` names the program that wrote the files of the corpus.

#![no_main]

#[path = "../../tests/suite/invariants.rs"]
#[expect(dead_code, reason = "`check` has no profiled binary")]
mod invariants;

use std::sync::LazyLock;

use instrlower_profdata::Reader;

static READER: LazyLock<Reader> = LazyLock::new(|| {
    let binary = std::env::var_os("PROFILED_BINARY").expect("PROFILED_BINARY is not set");
    Reader::with_profiled_binary(binary).unwrap()
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if bytes.starts_with(b"\x81rforpm\xff")
        && let Ok(profiles) = READER.parse(bytes)
    {
        profiles[0].write_heap_profile(&mut Vec::new()).unwrap();
        invariants::check_input(|_| Some(profiles.clone()));
    }
});
