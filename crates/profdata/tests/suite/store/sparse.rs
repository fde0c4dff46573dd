//! Files with holes, and files that change while they are read.

use std::fs::{self, File};
use std::mem::offset_of;
use std::os::unix::fs::FileExt;
use std::thread;

use instrlower_format::store::run::{Block, Header};
use instrlower_format::store::{Checked, build};

use super::builder::{BUILD, Image, RUN, counters, read_run};
use super::seal;
use crate::model::{IR, SINGLE_BYTE};
use crate::support::{Outcome, Scratch};

const PAGE: usize = 4096;
const HUGE: u64 = 64 << 30;

/// Writes no page of zeros, as `cp --sparse=always` does.
fn write_sparse(scratch: &Scratch, name: &str, bytes: &[u8], length: u64) {
    let file = File::create(scratch.path(name)).unwrap();
    for (offset, page) in (0..).step_by(PAGE).zip(bytes.chunks(PAGE)) {
        if page.iter().any(|&byte| byte != 0) {
            file.write_all_at(page, offset).unwrap();
        }
    }
    file.set_len(length).unwrap();
}

/// Runs our tool with too little memory to believe a sparse file.
fn merge_in_little_memory(scratch: &Scratch, input: &str) -> Outcome {
    scratch.shell(&format!(
        "ulimit -v 400000; \"$TOOL\" merge -j1 --text {input}"
    ))
}

#[test]
fn holes_read_as_the_zeros_that_they_stand_for() {
    let mut random = fastrand::Rng::with_seed(3);
    for flags in [IR, IR | SINGLE_BYTE] {
        let image = Image::of_sizes(flags, &[10_000; 4]);
        let mut run = image.run().process(0, 0, &[]);
        let mut expected = vec![0; 40_000];
        for _ in 0..3 {
            let mut thread = vec![image.functions[0].counters[0]; expected.len()];
            let start = random.usize(..30_000);
            let scattered = [0, 39_999, random.usize(..40_000)];
            for index in (start..start + 10_000).chain(scattered) {
                (thread[index], expected[index]) = match flags & SINGLE_BYTE {
                    0 if thread[index] == 0 => (1, expected[index] + 1),
                    0 => continue,
                    _ => (0, 1),
                };
            }
            run = run.window(
                0,
                &image.window_sharing(&image.thread(&thread), || random.bool()),
            );
        }
        let (scratch, file) = (image.store(&run), run.file());
        assert!(counters(&read_run(&scratch).unwrap()) == expected);
        write_sparse(&scratch, RUN, &file, HUGE);
        let build = scratch.read(BUILD);
        write_sparse(&scratch, BUILD, &build, build.len() as u64);
        assert!(counters(&read_run(&scratch).unwrap()) == expected);
    }
}

#[test]
fn a_window_may_lie_past_4_gib() {
    let image = Image::of_sizes(0, &[2]);
    let window = image.window(&image.thread(&[3, 4]));
    let run = (image.run().process(0, 0, &[]).window(0, &window))
        .with_last(|block| block.contents_offset = HUGE / 2);
    let (scratch, mut bytes) = (image.store(&run), run.file());
    seal::run(&mut bytes);
    write_sparse(&scratch, RUN, &bytes, HUGE);
    assert_eq!(counters(&read_run(&scratch).unwrap()), [0, 0]);
    let file = File::options().write(true).open(scratch.path(RUN)).unwrap();
    (file.write_all_at(&window, run.last_offset() + HUGE / 2)).unwrap();
    assert_eq!(
        merge_in_little_memory(&scratch, "store").quiet().fields(),
        "f0 1 2 3 4"
    );

    // Its holes do not make a bad input look small.
    scratch.write("bad", vec![0; 100_000]);
    let limited = "merge --text --failure-mode=all --max-skipped=10 store bad";
    scratch.ours(limited).fails(&["beyond --max-skipped"]);
}

#[test]
fn a_size_that_only_holes_bear_out_takes_no_memory() {
    let image = Image::of_sizes(0, &[2]);
    let run = (image.ended_run(&[1])).with_last(|block| block.contents_size = HUGE / 2);
    let scratch = image.store(&run);
    write_sparse(&scratch, RUN, &run.file(), HUGE);
    merge_in_little_memory(&scratch, RUN).fails(&[RUN, "a page of zeros"]);

    let mut header = build::Header::from_bytes(image.build_file().first_chunk().unwrap());
    (header.profile_size, header.tables_size) = (3 << 30, 0);
    let length = build::Header::SIZE as u64 + header.profile_size + 8;
    write_sparse(&scratch, BUILD, &header.to_bytes(), length);
    merge_in_little_memory(&scratch, BUILD).fails(&[BUILD, "pages of zeros"]);
}

#[test]
fn a_live_run_is_whole_at_every_moment() {
    const THREADS: u64 = 150;
    let image = Image::of_sizes(0, &[2]);
    let window = image.window(&image.thread(&[1, 2]));
    let mut run = image.run().process(0, 0, &[]);
    let scratch = image.store(&run);
    let file = File::options().write(true).open(scratch.path(RUN)).unwrap();
    let set = |field: usize, value| {
        let word = Checked::encode(value).to_le_bytes();
        file.write_all_at(&word, field as u64).unwrap();
    };
    thread::scope(|scope| {
        // The steps of the runtime, in its order.
        let program = scope.spawn(|| {
            for _ in 0..THREADS {
                let end = (run.bytes.len() + Block::SIZE + window.len()) as u64;
                file.set_len(end + (1 << 20)).unwrap();
                set(offset_of!(Header, file_size), end + (1 << 20));
                run = run.clone().window(0, &window);
                let offset = run.last_offset();
                (file.write_all_at(&run.bytes[offset as usize..], offset)).unwrap();
                set(offset_of!(Header, last_block), offset);
                thread::yield_now();
            }
            set(offset_of!(Header, file_size), run.bytes.len() as u64);
            file.set_len(run.bytes.len() as u64).unwrap();
            scratch.write("packed", image.ended_run(&[THREADS, 2 * THREADS]).file());
            fs::rename(scratch.path("packed"), scratch.path(RUN)).unwrap();
        });
        let (mut seen, mut is_over) = (0, false);
        while !is_over {
            is_over = program.is_finished();
            let found = counters(&read_run(&scratch).unwrap());
            assert!(found[0] >= seen && found[1] == 2 * found[0], "{found:?}");
            seen = found[0];
        }
        assert_eq!(seen, THREADS);
    });
}
