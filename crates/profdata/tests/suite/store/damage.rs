//! A damaged file gives an error or the true counts, and a crafted one does no harm.

use std::fs;
use std::mem::offset_of;
use std::ops::Range;

use instrlower_format::share::{GroupIndex, Operation};
use instrlower_format::store::run::{Block, EXITED, Header};
use instrlower_format::store::values::Item;
use instrlower_format::store::{Checked, VERSION, build};
use instrlower_profdata::{NameHash, Reader};

use super::builder::{BUILD, Image, RUN, RunFile, counters, credit, push_table, read_run};
use super::seal;
use crate::invariants;
use crate::model::{Func, IR, SINGLE_BYTE, TEMPORAL};
use crate::support::Scratch;

/// A run with a block of each kind, and where it has its one window that is not packed.
fn sample(flags: u64) -> (Image, RunFile, Range<usize>) {
    let mut image = Image::of_sizes(
        flags,
        if flags & SINGLE_BYTE != 0 {
            &[16, 9]
        } else {
            &[2, 3]
        },
    );
    image.functions[0].bitmap = vec![0; 2];
    image.functions[1].sites = [vec![vec![]], vec![vec![]], vec![]];
    let mut thread = image.thread(&[3, 1, 0, 4, 300]);
    thread[0].bitmap[1] = 6;
    thread[1].sites = [
        vec![vec![(NameHash::of(b"f0").0, 2)]],
        vec![vec![(8, 1)]],
        vec![],
    ];
    let window = image.window_sharing(&thread, || true);
    let run = (image.run().process(0, EXITED, &[]))
        .packed(0, &image.pack(&image.window(&thread)))
        .values(0, 0, &image.values(&thread))
        .process(1, 0, &image.pack(&window))
        .window(1, &window);
    let live = run.bytes.len() - window.len()..run.bytes.len();
    (image, run, live)
}

#[track_caller]
fn assert_refused(scratch: &Scratch, phrase: &str) {
    let error = read_run(scratch).map(|_| ()).expect_err(phrase).to_string();
    assert!(error.contains(phrase), "wanted {phrase:?} in: {error}");
}

#[test]
fn a_cut_at_any_position_is_an_error() {
    let (image, run, _) = sample(IR);
    let scratch = image.store(&run);
    for name in [RUN, BUILD] {
        let whole = scratch.read(name);
        for length in 0..whole.len() {
            scratch.write(name, &whole[..length]);
            assert_refused(&scratch, "truncated");
            assert!(Reader::default().read_path(scratch.path(name)).is_err());
        }
        scratch.write(name, whole);
    }
}

#[test]
fn damage_at_any_position_is_an_error_or_changes_nothing() {
    let (image, run, live) = sample(IR);
    let scratch = image.store(&run);
    let read = || read_run(&scratch).map(|it| (Func::all_in(&it), it.run().cloned()));
    let truth = read().unwrap();
    let mut random = fastrand::Rng::with_seed(1);
    for name in [RUN, BUILD] {
        let whole = scratch.read(name);
        for position in 0..whole.len() {
            let (mut flipped, mut zeroed) = (whole.clone(), whole.clone());
            flipped[position] ^= 1 << random.u8(..8);
            zeroed[position..].fill(0);
            for damaged in [flipped, zeroed].into_iter().filter(|it| *it != whole) {
                let first_change = whole.iter().zip(&damaged).position(|(a, b)| a != b);
                let is_unchecked = live.contains(&first_change.unwrap());
                scratch.write(name, damaged);
                match read() {
                    Ok(_) if name == BUILD => panic!("the build is not checked at {position}"),
                    Ok(found) => assert!(is_unchecked || found == truth, "{position}"),
                    Err(error) => assert!(name == RUN || error.to_string().contains(BUILD)),
                }
            }
        }
        scratch.write(name, whole);
    }
}

#[test]
fn changes_behind_right_checksums_do_no_harm() {
    let mut random = fastrand::Rng::with_seed(2);
    for flags in [IR, IR | TEMPORAL, IR | SINGLE_BYTE | TEMPORAL] {
        let (image, run, _) = sample(flags);
        let whole = [image.build_file(), run.file()];
        for _ in 0..300 {
            let mut files = whole.clone();
            let file = &mut files[random.usize(..2)];
            let position = random.usize(..file.len()) & random.choice([!0, !7]).unwrap();
            file[position] = random.choice([0, 1, 8, 0xff, file[position] ^ 1]).unwrap();
            let [mut build, mut run] = files;
            seal::build(&mut build);
            seal::run(&mut run);
            let scratch = Scratch::new();
            let run = seal::write_pair(&scratch.path("store"), &build, &run);
            invariants::check_input(|reader| reader.read_path(&run).ok());
        }
    }
}

#[test]
fn a_run_that_contradicts_itself_or_its_build_is_refused() {
    let (image, run, _) = sample(IR);
    let block = |change: &dyn Fn(&mut Block)| run.clone().with_last(change);
    let header = |change: &dyn Fn(&mut Header)| {
        let mut run = run.clone();
        change(&mut run.header);
        run
    };
    let seen = |record, site| {
        let (mut bytes, value, count) = (Vec::new(), 1, 1);
        Item::Seen {
            record,
            site,
            value,
            count,
        }
        .encode(&mut bytes);
        run.clone().values(0, 1, &bytes)
    };
    let huge = (1 << 56) + 1;
    let empty_after = run.clone().packed(0, &[]).packed(0, &[]);
    for (run, phrase) in [
        (
            block(&|it| it.previous = run.header.last_block),
            "linked twice",
        ),
        (block(&|it| it.contents_offset = 8), "overlaps"),
        (
            empty_after.with_last(|it| it.contents_size = 1),
            "truncated",
        ),
        (block(&|it| it.contents_offset = u64::MAX), "past the end"),
        (block(&|it| it.kind = 6), "unknown kind, 6"),
        (
            block(&|it| it.state = Checked::encode(1 << 20)),
            "damaged state",
        ),
        (block(&|it| it.process = 2), "before that of its process"),
        (run.clone().process(1, 0, &[]), "repeats a process"),
        (block(&|it| it.contents_size -= 8), "not the size"),
        (run.clone().packed(0, &[100, 1]), "not a packed window"),
        (run.clone().packed(0, &[1]), "not a packed window"),
        (header(&|it| it.window_size = 16), "do not fit the build"),
        (
            header(&|it| it.counters_offset += 1),
            "do not fit the build",
        ),
        (
            header(&|it| it.bitmap_offset = u64::MAX - 7),
            "do not fit the build",
        ),
        (header(&|it| it.groups_offset -= 16), "sections overlap"),
        (seen(2, 0), "values that do not fit"),
        (seen(1, 2), "values that do not fit"),
        (image.ended_run(&[0, 0, 0, huge]), "counter 1 of f1"),
        (
            run.clone().window(0, &image.window_of_groups(&[u64::MAX])),
            "above 2^56",
        ),
    ] {
        let (scratch, mut file) = (image.store(&run), run.file());
        seal::run(&mut file);
        scratch.write(RUN, file);
        assert_refused(&scratch, phrase);
    }
    let within_header = header(&|it| it.last_block = Checked::encode(8));
    assert_refused(&image.store(&within_header), "overlaps");
    assert_eq!(
        counters(&image.read(&image.ended_run(&[1 << 56])))[0],
        1 << 56
    );
}

#[test]
fn a_table_that_leaves_its_sections_is_refused() {
    let image = Image::of_sizes(0, &[2]);
    let begun = image.run().process(0, 0, &[]);
    let scratch = image.store(&begun.window(0, &image.window_of_groups(&[1, 1])));
    let add = |index| Operation::Add(GroupIndex(index));
    for program in [
        [add(2), credit(0)],
        [add(0), credit(2)],
        [add(0), Operation::Merge],
    ] {
        let mut tables = Vec::new();
        push_table(&mut tables, 0, &program);
        scratch.write(BUILD, image.build_file_with(&tables));
        assert_refused(&scratch, "table at offset 0");
    }
}

#[test]
fn many_blocks_cannot_each_run_a_huge_table() {
    let image = Image::of_sizes(0, &[2]);
    // It stops at once, but is charged for in full.
    let mut program = vec![Operation::StopIfZero(1), Operation::Add(GroupIndex(1))];
    program.resize(1 << 19, Operation::Negate);
    let mut tables = Vec::new();
    push_table(&mut tables, 0, &program);
    let packed = image.pack(&image.window_of_groups(&[0, 1]));
    let run = (0..3000).fold(image.run().process(0, 0, &[]), |run, _| {
        run.packed(0, &packed)
    });
    let scratch = image.store(&run);
    scratch.write(BUILD, image.build_file_with(&tables));
    assert_refused(&scratch, "2^30 steps");
}

#[test]
fn a_newer_version_is_named() {
    let (image, run, _) = sample(IR);
    let phrase = format!(
        "version {} is not supported, only versions 1 to {VERSION}",
        VERSION + 1
    );
    for name in [RUN, BUILD] {
        let scratch = image.store(&run);
        // A newer header may be shorter.
        scratch.write(
            name,
            [&scratch.read(name)[..8], &(VERSION + 1).to_le_bytes()].concat(),
        );
        assert_refused(&scratch, &phrase);
    }
}

#[test]
fn a_missing_or_wrong_build_is_named_until_it_is_put_right() {
    let (image, run, _) = sample(IR);
    let scratch = image.store(&run);
    let reader = Reader::default();
    let read = || {
        reader
            .read_path(scratch.path(RUN))
            .map(|_| ())
            .map_err(|it| it.to_string())
    };
    fs::remove_file(scratch.path(BUILD)).unwrap();
    assert!(
        read()
            .unwrap_err()
            .contains(&format!("{BUILD}: No such file"))
    );
    scratch.write(BUILD, []);
    assert!(read().unwrap_err().contains(&format!("{BUILD}: truncated")));
    let mut build = image.build_file();
    scratch.write(BUILD, &build);
    assert_eq!(read(), Ok(()));

    build[offset_of!(build::Header, hash)] ^= 1;
    seal::build(&mut build);
    scratch.write(BUILD, build);
    assert_refused(&scratch, "another build");
    scratch.write(
        BUILD,
        Image::new(0, &[Func::new("f", 1, &[1])]).build_file(),
    );
    assert_refused(&scratch, "it has counts");
}
