extern crate std;
use std::vec::Vec;

use super::packed::{self, Packer};
use super::values::Item;
use super::*;
use crate::Malformed;
use crate::version_word::SINGLE_BYTE_COVERAGE;

#[test]
fn a_checked_word_shows_any_flipped_bit_and_keeps_its_order() {
    let values = [0, 1, 0xa55a, 4096, 1 << 32, Checked::LIMIT - 1];
    for value in values {
        let word = Checked::encode(value);
        assert_eq!(Checked::decode(word), Ok(value));
        assert!((0..64).all(|bit| Checked::decode(word ^ 1 << bit).is_err()));
        let compares_alike = |other| value.cmp(&other) == word.cmp(&Checked::encode(other));
        assert!(values.into_iter().all(compares_alike));
    }
    assert!(Checked::decode(0).is_err() && Checked::decode(u64::MAX).is_err());
}

#[test]
fn a_checksum_shows_any_flipped_bit_and_any_cut() {
    let mut bytes = [0; 29];
    let whole = Checksum::of([&bytes]);
    assert!((0..bytes.len()).all(|len| Checksum::of([&bytes[..len]]) != whole));
    for bit in 0..8 * bytes.len() {
        bytes[bit / 8] ^= 1 << (bit % 8);
        assert_ne!(Checksum::of([&bytes]), whole);
        bytes[bit / 8] = 0;
    }
}

#[test]
fn a_header_has_its_fields_in_order() {
    let bytes = core::array::from_fn(|index| u8::from(index % 8 == 0) * (index / 8) as u8);
    let block = run::Block::from_bytes(&bytes);
    assert_eq!((block.process, block.checksum, block.state), (1, 5, 7));
    assert_eq!(block.to_bytes(), bytes);
}

#[test]
fn a_packed_window_keeps_the_words_that_are_not_zero() {
    let words = [(0, 7), (1, 0), (2, u64::MAX), (1 << 40, 300)];
    let (mut packer, mut bytes) = (Packer::default(), Vec::new());
    for (index, word) in words {
        packer.push(index, word, &mut bytes);
    }
    assert_eq!(bytes[..3], [0, 7, 1]);
    assert!(packed::unpack(&bytes).eq([words[0], words[2], words[3]].map(Ok)));
    bytes.pop();
    assert_eq!(packed::unpack(&bytes).last(), Some(Err(Malformed)));
}

#[test]
fn only_words_with_one_byte_counters_are_inverted() {
    assert_eq!(packed::inverted_words(SINGLE_BYTE_COVERAGE, 9..17), 1..3);
    assert!(packed::inverted_words(SINGLE_BYTE_COVERAGE, 9..9).is_empty());
    assert!(packed::inverted_words(10, 8..80).is_empty());
}

#[test]
fn values_read_as_they_were_written() {
    let (record, address) = (3, 0x7f00_0000_1000);
    let items = [
        Item::Function { record, address },
        Item::Seen {
            record,
            site: 2,
            value: address,
            count: 9,
        },
        Item::VTable {
            name_hash: u64::MAX,
            address,
            size: 40,
        },
    ];
    let mut bytes = Vec::new();
    items.into_iter().for_each(|item| item.encode(&mut bytes));
    assert!(Item::all_in(&bytes).eq(items.map(Ok)));
    assert!(Item::all_in(&[3, 1, 0, 0]).eq([Err(Malformed)]));
}
