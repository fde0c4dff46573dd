//! `merge` and `show` with a store.

use std::fs;
use std::time::{Duration, UNIX_EPOCH};

use instrlower_format::store::TEMPORARY_PREFIX;
use instrlower_format::store::run::{EXITED, WRITTEN};
use instrlower_profdata::Reader;
use serde_json::{Value, json};

use super::builder::{BUILD, FIRST_ID, Image, PATH, RUN, RunFile, START_TIME};
use crate::model::IR;
use crate::support::{Scratch, text};

fn run_name(number: u64) -> String {
    RUN.replace("0000000000000000.", &format!("{number:016x}."))
}

fn store_of(image: &Image, runs: &[RunFile]) -> Scratch {
    let scratch = image.store(&runs[0]);
    for (number, run) in (0..).zip(runs) {
        scratch.write(run_name(number), run.file());
    }
    scratch
}

fn two_runs() -> (Image, Scratch) {
    let image = Image::of_sizes(0, &[2]);
    let scratch = store_of(
        &image,
        &[image.ended_run(&[1, 2]), image.ended_run(&[10, 20])],
    );
    (image, scratch)
}

#[test]
fn a_store_is_an_input_like_any_other() {
    let (image, scratch) = two_runs();
    scratch.write(format!("store/{TEMPORARY_PREFIX}half"), "half a file");
    scratch.write("text", text("f0 1 2 100 100"));
    scratch.write("raw", image.raw(&image.thread(&[1000, 1000])));
    scratch.write("list", format!("3,{RUN}\nstore\n"));
    scratch.ours("merge store -o indexed").quiet();
    for (arguments, counts) in [
        ("store", "11 22"),
        ("-j1 store store", "22 44"),
        (RUN, "1 2"),
        (BUILD, "0 0"),
        ("--weighted-input=2,store", "22 44"),
        ("-f list", "14 28"),
        ("text store raw indexed", "1122 1144"),
    ] {
        assert_eq!(scratch.merged(arguments), format!("f0 1 2 {counts}"));
    }
    // A run is known by its magic number, whatever its name.
    fs::rename(scratch.path(RUN), scratch.path("store/renamed")).unwrap();
    let globbed = scratch.shell("cd store && \"$TOOL\" merge --text *");
    assert_eq!(globbed.quiet().fields(), "f0 1 2 11 22");
}

#[test]
fn a_run_needs_its_path() {
    let (_, scratch) = two_runs();
    for input in [format!("- < {RUN}"), format!("<(cat {RUN})")] {
        let merge = scratch.shell(&format!("\"$TOOL\" merge --text {input}"));
        merge.fails(&["give its path or its directory"]);
    }
    let error = Reader::default().parse(&scratch.read(RUN)).unwrap_err();
    assert!(error.to_string().contains("give its path"));
}

#[test]
fn bad_files_obey_the_failure_mode() {
    let (_, scratch) = two_runs();
    for (damaged, phrase) in [(vec![], "truncated"), (vec![0; 500], "magic number")] {
        scratch.write(RUN, damaged);
        for command in ["merge --text", "show --all-functions"] {
            scratch
                .ours(&format!("{command} store"))
                .fails(&[RUN, phrase]);
            let rest = scratch.ours(&format!("{command} --failure-mode=all store"));
            assert!(rest.warns(&[RUN, "skipped 1 of 3"]).text().contains("10"));
        }
    }
    // The build alone is no usable profile.
    scratch.write(run_name(1), []);
    (scratch.ours("merge --text --failure-mode=all store")).fails(&["no input holds a usable"]);
    (scratch.ours("merge --text --failure-mode=warn store")).warns(&["skipped 2 of 3"]);
}

#[test]
fn a_stores_files_are_never_overwritten() {
    let (_, scratch) = two_runs();
    for name in [RUN, BUILD] {
        let merge = scratch.ours(&format!("merge {} -o {name}", run_name(1)));
        merge.fails(&["never overwritten"]);
    }
}

#[test]
fn an_empty_store_says_so() {
    let (_, scratch) = two_runs();
    fs::create_dir(scratch.path("new")).unwrap();
    scratch.ours("merge --text new").fails(&["new is empty"]);
    scratch
        .ours("merge --text new store")
        .warns(&["new is empty"]);
    scratch.ours("show new").warns(&["new is empty"]);
    let build = scratch.ours(&format!("show {BUILD}")).quiet();
    assert!(build.text().ends_with("Total runs: 0\n"));
}

#[test]
fn runs_that_saved_no_values_draw_one_warning() {
    let mut image = Image::of_sizes(IR, &[1]);
    image.functions[0].sites[1] = vec![vec![]];
    let begun = |state| image.run().process(0, state, &[]);
    let values = image.values(&image.functions);
    let fine = [
        begun(EXITED),
        begun(WRITTEN),
        begun(0).values(0, 0, &values),
    ];
    store_of(&image, &fine).merged("store");

    let merge = store_of(&image, &vec![begun(0); 20]).ours("merge --text store");
    let merge = merge.warns(&["20 runs with no value profiles", "and 15 more"]);
    assert_eq!(merge.stderr.lines().count(), 7);
}

/// One run that ended normally, and three that did not.
fn mixed_endings() -> (Image, Vec<RunFile>) {
    let image = Image::of_sizes(0, &[2]);
    let with_children = (image.ended_run(&[1, 1]).process(1, 0, &[]))
        .process(2, EXITED, &[])
        .process(3, WRITTEN, &[]);
    let mut killed = image.run().process(0, 0, &[]);
    killed.header.start_time -= 60_000_000_000;
    let runs = vec![
        image.ended_run(&[5, 6]),
        with_children,
        killed,
        image.run_at(b"/a\x1b[2J\n\xff"),
    ];
    (image, runs)
}

#[test]
fn the_library_describes_a_run() {
    let (image, runs) = mixed_endings();
    let profiles = Vec::from_iter(runs.iter().map(|run| image.read(run)));
    let runs = Vec::from_iter(profiles.iter().map(|profile| profile.run().unwrap()));
    assert!(
        runs.iter()
            .map(|run| run.ended_normally())
            .eq([true, false, false, false])
    );
    assert_eq!(runs[1].image.to_str(), Some(PATH));
    assert_eq!(
        runs[1].start_time,
        UNIX_EPOCH + Duration::from_nanos(START_TIME)
    );
    let processes = runs[1].first_process.iter().chain(&runs[1].children);
    let endings = processes.map(|process| (process.id - FIRST_ID, process.exited));
    assert!(endings.eq([(0, true), (1, false), (2, true), (3, false)]));
    assert_eq!(runs[3].first_process, None);
}

#[test]
fn show_lists_images_and_the_runs_that_have_not_ended_normally() {
    let (image, runs) = mixed_endings();
    let scratch = store_of(&image, &runs);
    scratch.ours("merge store -o merged").quiet();
    let show = |input| scratch.ours(&format!("show --all-functions --counts --topn=1 {input}"));
    let heading = "Runs that ended abruptly (by a signal, _exit or exec) or are still running";
    let [_, children, killed, unborn] = [0, 1, 2, 3].map(run_name);
    let expected = format!(
        r"{}Total runs: 4
Image: /a\u{{1b}}[2J\n\xff
  Build ID: deadbeef01
  Runs: 1
  {heading}: 1
    {unborn}: started 2026-01-02T03:04:05Z
      First process: has not begun to count
Image: /opt/program
  Build ID: deadbeef01
  Runs: 3
  {heading}: 2
    {killed}: started 2026-01-02T03:03:05Z
      First process: pid 100, no normal exit
    {children}: started 2026-01-02T03:04:05Z
      First process: pid 100, exited normally
      Forked children with no normal exit: 2 of 3, pid 101, 103
",
        show("merged").quiet().text()
    );
    assert_eq!(show("store").quiet().text(), expected);
    assert!(
        show(RUN)
            .quiet()
            .text()
            .ends_with("deadbeef01\n  Runs: 1\n")
    );
    assert_eq!(scratch.ours("show --covered store").quiet().text(), "f0\n");
}

#[test]
fn json_has_the_same() {
    let (image, runs) = mixed_endings();
    let scratch = store_of(&image, &runs[..2]);
    let show = |input| -> Value {
        let shown = scratch.ours(&format!("show --json {input}")).quiet();
        serde_json::from_slice(&shown.stdout).unwrap()
    };
    let process = |pid, exited| json!({ "pid": pid, "exited": exited });
    let unfinished = json!({
        "file": run_name(1),
        "start_time": "2026-01-02T03:04:05Z",
        "first_process": process(100, true),
        "children": [process(101, false), process(102, true), process(103, false)],
    });
    let image = json!({ "path": PATH, "build_id": "deadbeef01", "runs": 2, "unfinished_runs": [unfinished] });
    let shown = show("store");
    assert_eq!(shown["store"], json!({ "runs": 2, "images": [image] }));
    assert_eq!(
        (&shown["format"], &shown["version"]),
        (&json!("raw"), &json!(10))
    );

    scratch.write("other/a", text("f0 1 2 1 1"));
    assert_eq!(show("other").get("store"), None);
    let both = show(".");
    assert_eq!(
        (&both["format"], &both["summary"]["total_count"]),
        (&json!("mixed"), &json!(15))
    );
}
