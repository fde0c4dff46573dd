//! Programs that were linked from the objects of two LLVM releases.

use instrlower_profdata::Reader;

use crate::installed::Llvm;
use crate::model::Func;
use crate::raw_builder::{RAW, Raw};
use crate::support::{Outcome, Scratch};

const DIAGNOSIS: &str = "objects from two LLVM releases";
/// Where a record of version 9 or 10 keeps its bitmap's size, with 64-bit pointers.
const BITMAP_SIZE: [usize; 2] = [56, 60];

fn raw(version: u64) -> Raw {
    Raw { version, ..RAW }
}

/// Where the records begin, and the size of each.
fn records(layout: Raw) -> (usize, usize) {
    match layout.version {
        8 => (104, 48),
        9 => (128, 64),
        _ => (144, 64),
    }
}

fn error(file: &[u8]) -> String {
    Reader::default().parse(file).unwrap_err().to_string()
}

/// The file that the runtime of `host` writes, when each function has a record of the given version.
/// In LLVM's runtime, `following` is what lies after the records in memory.
fn linked(host: Raw, versions: &[u64], following: u32) -> Vec<u8> {
    let functions: Vec<_> = (0..versions.len())
        .map(|number| Func::new(&format!("f{number}"), 1, &[1, 2]))
        .collect();
    let mut section = Vec::new();
    for (index, &version) in versions.iter().enumerate() {
        let (start, size) = records(raw(version));
        let file = Raw {
            from_pool: true,
            ..raw(version)
        }
        .build(&functions);
        let mut record = file[start + index * size..][..size].to_vec();
        // The counter pointer counts from the record, which has moved.
        let pointer = u64::from_le_bytes(record[16..24].try_into().unwrap());
        let moved = pointer + (index * size) as u64 - section.len() as u64;
        record[16..24].copy_from_slice(&moved.to_le_bytes());
        section.extend(record);
    }
    let (start, size) = records(host);
    if host.from_pool {
        section.truncate(section.len() / size * size);
        let addresses = size - 16 - if host.version == 8 { 8 } else { 16 };
        section
            .chunks_mut(size)
            .for_each(|record| record[addresses..][..16].fill(0));
    } else if section.len() % size != 0 {
        section.extend(following.to_le_bytes());
        section.resize(section.len().next_multiple_of(size), 0);
    }
    let mut file = host.build(&functions);
    file[24..32].copy_from_slice(&((section.len() / size) as u64).to_le_bytes());
    file.splice(start..start + versions.len() * size, section);
    file
}

#[test]
fn every_order_of_two_record_sizes_is_diagnosed() {
    for (version, from_pool, following) in [8, 9, 10]
        .into_iter()
        .flat_map(|version| [(version, false, 0), (version, false, 1), (version, true, 0)])
    {
        let host = Raw {
            from_pool,
            ..raw(version)
        };
        let foreign = if version == 8 { 10 } else { 8 };
        for (count, foreigners) in
            (1..=6).flat_map(|count| (0..1 << count).map(move |set| (count, set)))
        {
            let versions: Vec<_> = (0..count)
                .map(|index| {
                    if foreigners >> index & 1 == 1 {
                        foreign
                    } else {
                        version
                    }
                })
                .collect();
            let result = Reader::default().parse(&linked(host, &versions, following));
            let message = result
                .err()
                .map(|error| error.to_string())
                .unwrap_or_default();
            // A pool's file for one small record has none at all, and is refused as correlated.
            let expected = if from_pool && versions == [8] {
                "correlated"
            } else {
                DIAGNOSIS
            };
            assert!(
                if foreigners == 0 {
                    message.is_empty()
                } else {
                    message.contains(expected)
                },
                "{versions:?} under {host:?}: {message}"
            );
        }
    }
}

#[test]
fn a_bitmap_of_the_other_release_is_not_dropped() {
    let mut decision = Func::new("decision", 1, &[1]);
    decision.bitmap = vec![5];
    for version in [9, 10] {
        let mut file = raw(version).build(&[decision.clone(), Func::new("main", 1, &[1])]);
        let reader = Reader::default();
        for _ in 0..3 {
            reader.parse(&file).unwrap();
        }
        let [old, new] = BITMAP_SIZE.map(|offset| records(raw(version)).0 + offset);
        file.swap(old, new);
        assert!(error(&file).contains(DIAGNOSIS));
        assert_eq!(reader.parse(&file).unwrap_err().to_string(), error(&file));
    }
}

#[test]
fn a_version_word_of_the_other_release_is_diagnosed() {
    for (header, word) in [(10, 8), (8, 10), (9, 10), (10, 9)] {
        let mut file = raw(header).build(&[Func::new("f", 1, &[1]), Func::new("g", 1, &[1])]);
        file[8] = word;
        assert!(
            error(&file).contains(DIAGNOSIS),
            "{header}, {word}: {}",
            error(&file)
        );
    }
}

#[test]
fn other_damage_is_not_blamed_on_two_releases() {
    let functions = ["f", "g", "h"].map(|name| Func::new(name, 1, &[1, 2]));
    for layout in [raw(8), raw(10)] {
        let (file, (start, size)) = (layout.build(&functions), records(layout));
        for offset in start..start + functions.len() * size {
            let mut damaged = file.clone();
            damaged[offset] ^= 0x80;
            let message = Reader::default()
                .parse(&damaged)
                .err()
                .map(|error| error.to_string());
            assert!(
                !message.unwrap_or_default().contains(DIAGNOSIS),
                "byte {offset}"
            );
        }
    }
}

#[test]
fn real_objects_are_diagnosed_in_either_order_under_either_runtime() {
    let (Some(old), Some(new)) = (Llvm::find(16), Llvm::find(22)) else {
        return;
    };
    let scratch = Scratch::with(&[
        ("old.c", "void old(void) {}"),
        ("new.c", "void old(void); int main(void) { old(); }"),
    ]);
    // In continuous mode the profile is whole even if the runtime trips over the records at exit.
    let flags = "-fprofile-instr-generate -mllvm -runtime-counter-relocation";
    scratch
        .run(old.tool("clang"), &format!("{flags} -c old.c"))
        .quiet();
    scratch
        .run(new.tool("clang"), &format!("{flags} -c new.c"))
        .quiet();
    for linker in [&old, &new] {
        for (order, objects) in ["old.o new.o", "new.o old.o"].iter().enumerate() {
            let link = format!("-fprofile-instr-generate {objects} -o program");
            scratch.run(linker.tool("clang"), &link).quiet();
            let name = format!("{}-{order}", linker.release);
            let mut program = scratch.command(scratch.path("program"), "");
            Outcome::of(program.env("LLVM_PROFILE_FILE", format!("%c{name}")));
            scratch
                .ours(&format!("merge {name}"))
                .fails(&[&name, DIAGNOSIS]);
        }
    }
}
