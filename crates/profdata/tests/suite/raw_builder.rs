//! Writes raw profiles for targets and releases that no installed compiler has.
//! `oracle.rs` checks that LLVM reads them too.

use instrlower_profdata::NameHash;
use proptest::prelude::*;
use proptest::sample::select;

use crate::model::{Func, SINGLE_BYTE, VTABLE};

pub const BINARY_ID: &[u8] = b"\xde\xad\xbe\xef\x01";

#[derive(Clone, Copy, Debug)]
pub struct Raw {
    pub version: u64,
    pub pointer_size: usize,
    pub big_endian: bool,
    pub flags: u64,
    /// Where the program was loaded.
    pub base: u64,
    /// Bytes around the counters, as Darwin's continuous mode has.
    pub padding: usize,
    /// Bytes before the first function's counters, as on Windows, and before each later one's.
    pub gaps: [usize; 2],
    pub value_blocks: bool,
    /// Without addresses, as a pool writes it.
    pub from_pool: bool,
}

pub const RAW: Raw = Raw {
    version: 10,
    pointer_size: 8,
    big_endian: false,
    flags: 0,
    base: 0x1000_0000,
    padding: 0,
    gaps: [0; 2],
    value_blocks: true,
    from_pool: false,
};

pub fn layouts() -> impl Strategy<Value = Raw> {
    (
        select(&[5, 7, 8, 9, 10][..]),
        select(&[4, 8][..]),
        any::<bool>(),
        select(&[0, 24][..]),
        select(&[[0, 0], [0, 0], [7, 0], [2, 3]][..]),
    )
        .prop_map(|(version, pointer_size, big_endian, padding, gaps)| Raw {
            version,
            pointer_size,
            big_endian,
            padding,
            gaps,
            ..RAW
        })
}

fn pad(out: &mut Vec<u8>, alignment: usize) {
    out.resize(out.len().next_multiple_of(alignment), 0);
}

fn stored_names<'a>(names: impl Iterator<Item = &'a [u8]>) -> Vec<u8> {
    let names = names.collect::<Vec<_>>().join(&1);
    let mut chunk = Vec::new();
    leb128::write::unsigned(&mut chunk, names.len() as u64).unwrap();
    [chunk, vec![0], names].concat()
}

impl Raw {
    /// What this version can say of `functions`.
    pub fn carried(self, functions: &[Func]) -> Vec<Func> {
        functions
            .iter()
            .map(|function| {
                function
                    .clone()
                    .restricted(self.version >= 9, self.version >= 10)
            })
            .collect()
    }

    pub fn build(self, functions: &[Func]) -> Vec<u8> {
        let functions = self.carried(functions);
        let counter_size = if self.flags & SINGLE_BYTE != 0 { 1 } else { 8 };
        // As in real programs, records lie above what they point to, so relative pointers are negative.
        let [counters_at, bitmap_at, vtable_at, records_at] =
            [1, 2, 3, 4].map(|megabytes| self.base + (megabytes << 20));
        let (mut records, mut counters, mut bitmap) = (Vec::new(), Vec::new(), Vec::new());
        let relative_to = |address: u64| if self.version >= 8 { address } else { 0 };
        let address = |address: u64| if self.from_pool { 0 } else { address };
        for (index, function) in (0..).zip(&functions) {
            counters.resize(counters.len() + self.gaps[usize::from(index > 0)], 0);
            let here = relative_to(records_at + records.len() as u64);
            let mut put = |size, value| self.put(&mut records, size, value);
            put(8, NameHash::of(&function.name).0);
            put(8, function.hash);
            put(
                self.pointer_size,
                (counters_at + counters.len() as u64).wrapping_sub(here),
            );
            if self.version >= 9 {
                put(
                    self.pointer_size,
                    (bitmap_at + bitmap.len() as u64).wrapping_sub(here),
                );
            }
            put(self.pointer_size, address(self.base + 16 * index));
            put(self.pointer_size, address(self.base / 2));
            put(4, function.counters.len() as u64);
            function.sites[..self.kinds()]
                .iter()
                .for_each(|sites| put(2, sites.len() as u64));
            if self.version >= 9 {
                put(4, function.bitmap.len() as u64);
            }
            pad(&mut records, 8);
            for &count in &function.counters {
                counters.extend(self.bytes(counter_size, count));
            }
            bitmap.extend(&function.bitmap);
        }
        pad(&mut counters, counter_size);
        let names = stored_names(functions.iter().map(|function| function.name.as_slice()));
        let has_vtable = functions
            .iter()
            .any(|function| !function.sites[2].is_empty());
        let vtable_names = if has_vtable {
            stored_names([VTABLE].into_iter())
        } else {
            Vec::new()
        };
        let to_word = |section: &[u8]| section.len().wrapping_neg() % 8;

        let header = [
            (
                5,
                if self.pointer_size == 8 {
                    0xff6c_7072_6f66_7281
                } else {
                    0xff6c_7072_6f66_5281
                },
            ),
            (5, self.version | self.flags),
            (7, 16),
            (5, functions.len() as u64),
            (5, self.padding as u64),
            (5, (counters.len() / counter_size) as u64),
            (5, (self.padding + to_word(&counters)) as u64),
            (9, bitmap.len() as u64),
            (9, to_word(&bitmap) as u64),
            (5, names.len() as u64),
            (
                5,
                counters_at.wrapping_sub(relative_to(records_at)) & self.pointer_mask(),
            ),
            (9, bitmap_at.wrapping_sub(records_at) & self.pointer_mask()),
            (5, address(self.base)),
            (10, has_vtable.into()),
            (10, vtable_names.len() as u64),
            (5, self.kinds() as u64 - 1),
        ];
        let mut out = Vec::new();
        for (_, word) in header
            .into_iter()
            .filter(|&(since, _)| since <= self.version)
        {
            self.put(&mut out, 8, word);
        }
        let (mut ids, mut vtables) = (Vec::new(), Vec::new());
        if self.version >= 7 {
            self.put(&mut ids, 8, BINARY_ID.len() as u64);
            ids.extend(BINARY_ID);
        }
        if has_vtable {
            self.put(&mut vtables, 8, NameHash::of(VTABLE).0);
            self.put(&mut vtables, self.pointer_size, vtable_at);
            self.put(&mut vtables, 4, 64);
        }
        let padding = vec![0; self.padding];
        for section in [
            &ids,
            &records,
            &padding,
            &counters,
            &padding,
            &bitmap,
            &names,
            &vtables,
            &vtable_names,
        ] {
            out.extend(section);
            pad(&mut out, 8);
        }
        for function in functions.iter().filter(|_| self.value_blocks) {
            out.extend(self.value_block(function, &functions, vtable_at));
        }
        out
    }

    fn value_block(self, function: &Func, functions: &[Func], vtable_at: u64) -> Vec<u8> {
        let address = |name: u64| {
            let callee = functions
                .iter()
                .position(|callee| NameHash::of(&callee.name).0 == name);
            callee.map_or(name, |index| self.base + 16 * index as u64)
        };
        let (mut body, mut kinds) = (Vec::new(), 0);
        for (kind, sites) in (0..)
            .zip(&function.sites)
            .filter(|(_, sites)| !sites.is_empty())
        {
            kinds += 1;
            self.put(&mut body, 4, kind);
            self.put(&mut body, 4, sites.len() as u64);
            body.extend(sites.iter().map(|site| site.len() as u8));
            pad(&mut body, 8);
            for &(value, count) in sites.iter().flatten() {
                self.put(
                    &mut body,
                    8,
                    [address(value), value, vtable_at + 16][kind as usize],
                );
                self.put(&mut body, 8, count);
            }
        }
        let mut block = Vec::new();
        if kinds > 0 {
            self.put(&mut block, 4, 8 + body.len() as u64);
            self.put(&mut block, 4, kinds);
        }
        [block, body].concat()
    }

    fn kinds(self) -> usize {
        if self.version >= 10 { 3 } else { 2 }
    }

    fn pointer_mask(self) -> u64 {
        u64::MAX >> (64 - 8 * self.pointer_size)
    }

    /// Appends a naturally aligned integer.
    fn put(self, out: &mut Vec<u8>, size: usize, value: u64) {
        pad(out, size);
        out.extend(self.bytes(size, value));
    }

    fn bytes(self, size: usize, value: u64) -> Vec<u8> {
        if self.big_endian {
            value.to_be_bytes()[8 - size..].to_vec()
        } else {
            value.to_le_bytes()[..size].to_vec()
        }
    }
}
