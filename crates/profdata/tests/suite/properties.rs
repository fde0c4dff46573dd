//! Seeded properties of the library: round trips, sums, every truncation, and mutations.

use std::collections::BTreeMap;

use instrlower_profdata::{Format, MergeOptions, Merged, Merger, ReadError, Reader, Target};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::Index;

use crate::invariants;
use crate::model::{Func, IR, runs, seeded};
use crate::raw_builder::{BINARY_ID, RAW, Raw, layouts};

fn merge(files: &[Vec<u8>], weight: u64) -> Merged {
    let mut options = MergeOptions::default();
    options.keep_vtable_names = true;
    let (reader, mut merger) = (Reader::default(), Merger::new(options));
    for file in files {
        merger
            .add("input", &reader.parse(file).unwrap(), weight)
            .unwrap();
    }
    merger.finish()
}

fn indexed(functions: &[Func], version: u32) -> Vec<u8> {
    let functions: Vec<_> = functions
        .iter()
        .map(|function| function.clone().restricted(version >= 11, version >= 12))
        .collect();
    let target = Target::default().with_version(version).unwrap();
    merge(&[RAW.build(&functions)], 1)
        .to_indexed(target)
        .unwrap()
        .bytes
}

fn in_text(functions: &[Func]) -> Vec<u8> {
    merge(&[RAW.build(functions)], 1).to_text().unwrap().bytes
}

/// Without the order of functions and of a site's values.
fn unordered(mut functions: Vec<Func>) -> Vec<Func> {
    functions
        .iter_mut()
        .flat_map(|function| &mut function.sites)
        .flatten()
        .for_each(|site| site.sort_unstable());
    functions.sort();
    functions
}

fn contents(file: &[u8]) -> Vec<Func> {
    unordered(Func::all_in(&Reader::default().parse(file).unwrap()[0]))
}

/// The weighted sum of runs of one program, worked out the obvious way.
fn sum(runs: &[Vec<Func>], weight: u64) -> Vec<Func> {
    let mut total = runs[0].clone();
    for (index, function) in total.iter_mut().enumerate() {
        let all = || runs.iter().map(|run| &run[index]);
        for (at, count) in function.counters.iter_mut().enumerate() {
            *count = all().map(|run| weight * run.counters[at]).sum();
        }
        for (at, bits) in function.bitmap.iter_mut().enumerate() {
            *bits = all().fold(0, |bits, run| bits | run.bitmap[at]);
        }
        for (kind, sites) in function.sites.iter_mut().enumerate() {
            for (at, site) in sites.iter_mut().enumerate() {
                let mut counts = BTreeMap::new();
                for &(value, count) in all().flat_map(|run| &run.sites[kind][at]) {
                    *counts.entry(value).or_default() += weight * count;
                }
                *site = counts.into_iter().collect();
            }
        }
    }
    total
}

proptest! {
    #![proptest_config(seeded(100))]

    #[test]
    fn every_raw_layout_reads_as_written(layout in layouts(), runs in runs(8, 3)) {
        let files: Vec<_> = runs.iter().map(|run| layout.build(run)).collect();
        let profiles = Reader::default().parse(&files.join(&[0; 16][..])).unwrap();
        prop_assert_eq!(profiles.len(), runs.len());
        for (profile, run) in profiles.iter().zip(&runs) {
            prop_assert_eq!(profile.format(), Format::Raw(layout.version as u32));
            prop_assert_eq!(Func::all_in(profile), layout.carried(run));
            prop_assert_eq!(profile.binary_ids().concat(), if layout.version >= 7 { BINARY_ID } else { &[] });
        }
    }

    #[test]
    fn indexed_and_text_round_trip(version in 7..=13u32, runs in runs(12, 1)) {
        let carried = runs[0].iter().map(|function| function.clone().restricted(version >= 11, version >= 12));
        prop_assert_eq!(contents(&indexed(&runs[0], version)), unordered(carried.collect()));
        prop_assert_eq!(contents(&in_text(&runs[0])), unordered(runs[0].clone()));
    }

    #[test]
    fn runs_add_up_wherever_they_were_loaded(layout in layouts(), runs in runs(10, 7), weight in 1..4u64) {
        let runs: Vec<_> = runs.iter().map(|run| layout.carried(run)).collect();
        let files: Vec<_> = (1..).zip(&runs).map(|(load, run)| Raw { base: load << 24, ..layout }.build(run)).collect();
        let merged = merge(&files, weight);
        prop_assert_eq!(merged.warnings(), &[] as &[String]);
        prop_assert_eq!(unordered(Func::all_in(merged.profile())), unordered(sum(&runs, weight)));
    }

    #[test]
    fn formats_mix_in_one_merge(runs in runs(10, 12), formats in vec(0..4, 12)) {
        let files: Vec<_> = runs.iter().zip(formats).map(|(run, format)| match format {
            0 => RAW.build(run),
            1 => in_text(run),
            _ => indexed(run, 12),
        }).collect();
        prop_assert_eq!(unordered(Func::all_in(merge(&files, 1).profile())), unordered(sum(&runs, 1)));
    }

    #[test]
    fn merges_that_share_a_reader_keep_their_own_sums(runs in runs(10, 7)) {
        let reader = Reader::default();
        let mut mergers = [(); 2].map(|()| Merger::new(MergeOptions::default()));
        // This gives the program's functions other slots in the second merge than in the first.
        let other = Func::new("other", 1, &[1]);
        mergers[1].add("other", &reader.parse(&RAW.build(std::slice::from_ref(&other))).unwrap(), 1).unwrap();
        for run in &runs {
            let profiles = reader.parse(&RAW.build(run)).unwrap();
            mergers[0].add("input", &profiles, 1).unwrap();
            mergers[1].add("input", &profiles, 2).unwrap();
        }
        let sums = mergers.map(|merger| unordered(Func::all_in(merger.finish().profile())));
        prop_assert_eq!(sums, [sum(&runs, 1), [sum(&runs, 2), vec![other]].concat()].map(unordered));
    }

    #[test]
    fn a_remembered_program_never_changes_what_a_file_says(
        layout in layouts(), is_raw: bool, runs in runs(4, 1), at: Index, flip in 0..8u8,
    ) {
        let original = if is_raw { layout.build(&runs[0]) } else { indexed(&runs[0], 12) };
        let reader = Reader::default();
        let read = |reader: &Reader, file: &[u8]| {
            let profiles = reader.parse(file).map_err(|error| error.to_string())?;
            Ok::<Vec<_>, String>(profiles.iter().map(Func::all_in).collect())
        };
        for offset in (at.index(16)..original.len()).step_by(16) {
            let mut changed = original.clone();
            changed[offset] ^= 1 << flip;
            for _ in 0..2 {
                reader.parse(&original).unwrap();
            }
            prop_assert_eq!(read(&reader, &changed), read(&Reader::default(), &changed));
        }
    }
}

proptest! {
    #![proptest_config(seeded(30))]

    #[test]
    fn every_cut_of_a_binary_file_is_called_truncated(layout in layouts(), version in 7..=13u32, runs in runs(4, 1)) {
        let layout = Raw { flags: IR, ..layout };
        let continuous = Raw { value_blocks: false, ..layout }.build(&runs[0]);
        for file in [layout.build(&runs[0]), indexed(&runs[0], version)] {
            for cut in (1..file.len()).map(|size| &file[..size]) {
                if cut == continuous {
                    // The one cut that makes a whole file draws a warning.
                    prop_assert!(merge(&[cut.into()], 1).warnings()[0].contains("truncated"));
                    continue;
                }
                let error = Reader::default().parse(cut).err();
                let is_short = matches!(error, Some(ReadError::Truncated { wanted, found, .. }) if found < wanted);
                prop_assert!(is_short, "{} of {} bytes: {:?}", cut.len(), file.len(), error);
            }
        }
    }

    #[test]
    fn no_cut_of_a_text_file_changes_a_count_silently(runs in runs(3, 1)) {
        let file = in_text(&runs[0]);
        for cut in (1..file.len()).map(|size| &file[..size]) {
            if Reader::default().parse(cut).is_ok() && merge(&[cut.into()], 1).warnings().is_empty() {
                for function in contents(cut) {
                    let same = |whole: &Func| (&whole.name, whole.hash, &whole.counters) == (&function.name, function.hash, &function.counters);
                    prop_assert!(runs[0].iter().any(same));
                }
            }
        }
    }
}

proptest! {
    #![proptest_config(seeded(1500))]

    #[test]
    fn mutated_files_are_refused_or_handled(
        layout in layouts(), format in 0..3, runs in runs(3, 1),
        changes in vec((any::<Index>(), prop_oneof![Just(0), Just(0xff), any::<u8>()]), 1..4),
    ) {
        let mut file = match format {
            0 => layout.build(&runs[0]),
            1 => indexed(&runs[0], 13),
            _ => in_text(&runs[0]),
        };
        for (at, byte) in changes {
            *at.get_mut(&mut file) = byte;
        }
        invariants::check(&file);
    }
}
