//! What a whole run file counts.

use instrlower_format::store::run::{DETACHED, DISINHERITED, EXITED, WRITTEN};
use instrlower_profdata::{Format, NameHash, Profile, Reader, Target};
use proptest::prelude::*;

use super::builder::{BUILD, Image, RUN, counters};
use crate::model::{Func, IR, SINGLE_BYTE, TEMPORAL, programs, run_of, seeded};
use crate::raw_builder::BINARY_ID;
use crate::support::merge_profiles;

/// Adds up counters, bitmaps and values, as one process would that did the work of all.
fn total(parts: &[Vec<Func>]) -> Vec<Func> {
    let mut total = parts[0].clone();
    for (sum, part) in parts[1..].iter().flat_map(|part| part.iter().enumerate()) {
        let sum = &mut total[sum];
        (sum.counters.iter_mut().zip(&part.counters)).for_each(|(sum, count)| *sum += count);
        (sum.bitmap.iter_mut().zip(&part.bitmap)).for_each(|(sum, bits)| *sum |= bits);
        let sites = sum.sites.iter_mut().flatten();
        for (sum, site) in sites.zip(part.sites.iter().flatten()) {
            for &(value, count) in site {
                match sum.iter_mut().find(|(known, _)| *known == value) {
                    Some((_, sum)) => *sum += count,
                    None => sum.push((value, count)),
                }
            }
        }
    }
    total
}

fn indexed(inputs: &[&[Profile]]) -> Vec<u8> {
    let merged = merge_profiles(&Vec::from_iter(inputs.iter().map(|&it| ("input", it))));
    assert_eq!(merged.warnings(), [""; 0]);
    merged.to_indexed(Target::default()).unwrap().bytes
}

fn trace(profile: &Profile) -> Vec<NameHash> {
    assert_eq!((profile.traces().len(), profile.traces_seen()), (1, 1));
    profile.traces()[0].functions.clone()
}

proptest! {
    #![proptest_config(seeded(100))]

    #[test]
    fn a_run_reads_and_merges_as_its_raw_file_does(program in programs(12), seed: u64) {
        let image = Image::new(IR, &program);
        let mut random = fastrand::Rng::with_seed(seed);
        let scratch = image.store(&image.run());
        let reader = Reader::default();
        let (mut ours, mut raw) = (Vec::new(), Vec::new());
        // From the third run on, a merge looks only at the records that the reader calls active.
        for _ in 0..random.usize(1..6) {
            let processes = Vec::from_iter((0..random.u8(1..4)).map(|_| run_of(&program, random.u64(..))));
            let mut run = image.run();
            for (number, process) in (0..).zip(&processes) {
                let window = image.window_sharing(process, || random.bool());
                run = run.process(number, EXITED, &[]).values(number, 0, &image.values(process));
                run = match random.bool() {
                    true => run.window(number, &window),
                    false => run.packed(number, &image.pack(&window)),
                };
            }
            scratch.write(RUN, run.file());
            ours.push(reader.read_path(scratch.path(RUN)).unwrap());
            raw.push(reader.parse(&image.raw(&total(&processes))).unwrap());
        }
        for (ours, raw) in ours.iter().zip(&raw) {
            prop_assert_eq!(Func::all_in(&ours[0]), Func::all_in(&raw[0]));
            prop_assert!(ours[0].names().eq(raw[0].names()));
            prop_assert_eq!(ours[0].format(), Format::Raw(10));
            prop_assert_eq!(ours[0].binary_ids(), [BINARY_ID]);
        }
        ours.push(reader.read_path(scratch.path(BUILD)).unwrap());
        let [ours, raw] = [ours, raw].map(|all| indexed(&Vec::from_iter(all.iter().map(Vec::as_slice))));
        prop_assert_eq!(ours, raw);
    }
}

#[test]
fn a_negative_count_takes_nothing_from_another_thread() {
    let image = Image::of_sizes(0, &[2]);
    let (interrupted, blocked) = ([5, 4], [1, 8]);
    let run = (image.run().process(0, 0, &[]))
        .window(0, &image.window_of_groups(&interrupted))
        .packed(0, &image.pack(&image.window_of_groups(&blocked)));
    assert_eq!(counters(&image.read(&run)), [6, 7]);
}

#[test]
fn the_earliest_timestamp_wins() {
    let image = Image::of_sizes(IR | TEMPORAL, &[2, 2, 2, 2]);
    let window = |counters: &[u64]| image.window(&image.thread(counters));
    let inherited = image.pack(&window(&[1, 100, 0, 0, 0, 0, 2, 100]));
    let run = (image.run().process(0, 0, &[]))
        .window(0, &window(&[9, 1, 4, 1, u64::MAX, 0]))
        .process(1, EXITED, &inherited)
        .packed(1, &image.pack(&window(&[5, 1, 7, 1, 1 << 60, 1])));
    let profile = image.read(&run);
    assert_eq!(counters(&profile), [102, 2, 1, 100]);
    assert_eq!(
        trace(&profile),
        [b"f1", b"f0", b"f2"].map(|name| NameHash::of(name))
    );
    assert_eq!(image.read(&image.ended_run(&[])).traces_seen(), 0);
}

#[test]
fn a_coverage_byte_counts_once_if_any_thread_cleared_it() {
    let mut image = Image::of_sizes(IR | SINGLE_BYTE, &[3, 8]);
    for offset in [0, 5, 8] {
        image.counters_offset = offset;
        let window = |cleared: &[usize]| {
            let bytes = (0..11).map(|index| if cleared.contains(&index) { 0 } else { 0xff });
            image.window(&image.thread(&Vec::from_iter(bytes)))
        };
        let run = (image.run().process(0, 0, &[]))
            .window(0, &window(&[0, 4]))
            .window(0, &window(&[]))
            .packed(0, &image.pack(&window(&[4, 10])));
        assert_eq!(
            counters(&image.read(&run)),
            [1, 0, 0, 0, 1, 0, 0, 0, 0, 0, 1]
        );
    }
}

#[test]
fn timestamps_lie_among_coverage_bytes() {
    let image = Image::of_sizes(IR | SINGLE_BYTE | TEMPORAL, &[16, 16, 9]);
    let mut window = image.window(&image.functions);
    let section = &mut window[image.counters_offset..];
    section[..9].copy_from_slice(&[7, 0, 0, 0, 0, 0, 0, 0, 0]);
    section[32..41].copy_from_slice(&[3, 0, 0, 0, 0, 0, 0, 0, 0]);
    let begun = image.run().process(0, 0, &[]);
    for run in [
        begun.clone().window(0, &window),
        begun.packed(0, &image.pack(&window)),
    ] {
        let profile = image.read(&run);
        assert_eq!(
            counters(&profile),
            [[1].as_slice(), &[0; 15], &[1]].concat()
        );
        assert_eq!(
            trace(&profile),
            [b"f2", b"f0"].map(|name| NameHash::of(name))
        );
    }
}

#[test]
fn what_a_child_inherits_depends_on_how_it_ended() {
    let mut image = Image::of_sizes(0, &[2, 2, 1]);
    image.functions[0].bitmap = vec![0];
    let mut parent = image.thread(&[10, 20, 30, 40, 50]);
    parent[0].bitmap = vec![1];
    for (state, expected) in [
        (EXITED, [10, 21, 30, 40, 50]),
        (WRITTEN, [10, 21, 30, 40, 50]),
        (0, [10, 21, 0, 0, 0]),
        (DISINHERITED, [0, 1, 0, 0, 0]),
        (DISINHERITED | EXITED | WRITTEN, [0, 1, 0, 0, 0]),
    ] {
        for shares in [false, true] {
            let packed = |thread: &[Func]| image.pack(&image.window_sharing(thread, || shares));
            let run = (image.run().process(0, 0, &[]))
                .process(1, state, &packed(&parent))
                // Neither this sibling, which counted nothing, nor the next inherits for the first's work.
                .process(2, 0, &packed(&parent))
                .packed(1, &packed(&image.thread(&[0, 1])))
                .process(3, 0, &packed(&parent))
                .packed(3, &[]);
            let profile = image.read(&run);
            assert_eq!(counters(&profile), expected, "{state} {shares}");
            assert_eq!(Func::all_in(&profile)[0].bitmap, [0]);
        }
    }
}

#[test]
fn a_daemon_repeats_only_the_functions_in_which_its_parent_went_on() {
    let image = Image::of_sizes(0, &[2, 1]);
    let packed = |counters: &[u64]| image.pack(&image.window(&image.thread(counters)));
    for (parent_state, expected) in [(0, [20, 1, 31]), (EXITED, [20, 1, 61])] {
        let run = (image.run().process(0, parent_state, &[]))
            .packed(0, &packed(&[10, 1, 30]))
            .process(1, DETACHED, &packed(&[10, 0, 30]))
            .child_of(1, 2, DETACHED | EXITED, &packed(&[10, 0, 30]))
            .packed(2, &packed(&[0, 0, 1]));
        assert_eq!(counters(&image.read(&run)), expected);
    }
}

#[test]
fn a_value_block_stands_in_for_earlier_ones_since_the_same_reset() {
    let mut image = Image::of_sizes(IR, &[1]);
    image.functions[0].sites[0] = vec![vec![]];
    let known = NameHash::of(b"f0").0;
    let values = |site: &[(u64, u64)]| {
        let mut process = image.functions.clone();
        process[0].sites[0][0] = site.into();
        image.values(&process)
    };
    let run = (image.run().process(0, 0, &[]).process(1, 0, &[]))
        .values(0, 0, &values(&[(known, 1000)]))
        .values(1, 0, &values(&[(known, 100), (0x77, 5)]))
        .values(0, 0, &values(&[(known, 1), (0x66, 2)]))
        .values(0, 1, &values(&[(0x66, 1), (known, 10)]));
    // Each callee without a record keeps its own entry, as in a raw file.
    let sites = &Func::all_in(&image.read(&run))[0].sites[0];
    assert_eq!(sites, &[[(known, 111), (0, 3), (0, 5)]]);
}

#[test]
fn a_build_is_a_profile_in_which_nothing_ran() {
    let image = Image::of_sizes(IR | SINGLE_BYTE, &[1, 2]);
    let build = Reader::default().parse(&image.build_file()).unwrap();
    assert!(build[0].is_build() && build[0].run().is_none());
    assert_eq!(counters(&build[0]), [0; 3]);
    let run = [image.read(&image.ended_run(&[0]))];
    assert!(!run[0].is_build());
    assert_eq!(indexed(&[&build, &run, &build]), indexed(&[&run]));
}
