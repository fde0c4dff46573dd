use super::*;

/// Two functions in raw version 10, with 3 and 2 counters. The second has one call site.
fn profile(function_address: u64, build_id: &'static [u8]) -> RawProfile {
    const TO_COUNTERS: u64 = 0x1000;
    let records = vec![
        [11, 12, TO_COUNTERS, 0, function_address, 0, 3, 0],
        [21, 22, TO_COUNTERS - 64 + 24, 0, 0, 0, 2 | 1 << 32, 0],
    ];
    let records = records.leak().as_flattened();
    let start = records.as_ptr().addr() + TO_COUNTERS as usize;
    let layout = Layout::of_version(10).unwrap();
    RawProfile {
        layout,
        record_layout: RecordLayout::new(layout, 8),
        version_word: 10,
        build_id,
        records,
        counters: Section {
            start,
            end: start + 40,
        },
        bitmap: Section::default(),
        names: b"some names",
    }
}

fn identity(profile: &RawProfile, code: &'static [u8]) -> Identity {
    profile.identity([code].into_iter())
}

fn file(profile: &RawProfile) -> Vec<u8> {
    let mut file = vec![0xee; identity(profile, b"").size];
    profile.write(&mut file);
    file
}

#[test]
fn records_lead_to_their_counters() {
    assert!(profile(0, b"").counter_ranges().eq([(0, 24), (24, 16)]));
}

#[test]
fn a_file_matches_unless_it_differs_outside_its_counters() {
    let profile = profile(0x5000, b"build");
    let (header, build_id, records, names, values) = (128, 16, 128, 16, 24);
    let counters = header + build_id + records..header + build_id + records + 40;
    let mut file = file(&profile);
    assert_eq!(file.len(), counters.end + names + values);
    assert_eq!(profile.counters_offset(), counters.start);
    let word = |index: usize| u64::from_ne_bytes(file.as_chunks().0[index]);
    assert_eq!(profile.counters_offset_in(word), counters.start);

    for offset in 0..file.len() {
        file[offset] ^= 1;
        assert_eq!(profile.matches(&file), counters.contains(&offset));
        file[offset] ^= 1;
    }
}

#[test]
fn addresses_leave_no_trace() {
    let (one, other) = (profile(0x5000, b"id"), profile(0x7000, b"id"));
    assert_eq!(file(&one), file(&other));
    assert_eq!(identity(&one, b"").hash, identity(&other, b"").hash);
}

#[test]
fn the_build_id_or_else_the_code_tells_builds_apart() {
    let hash = |build_id, code| identity(&profile(0, build_id), code).hash;
    assert_ne!(hash(b"one", b"code"), hash(b"two", b"code"));
    assert_eq!(hash(b"one", b"code"), hash(b"one", b"edoc"));
    assert_ne!(hash(b"", b"code"), hash(b"", b"edoc"));
}
