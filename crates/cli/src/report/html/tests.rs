//! What needs no browser. `tests/cli/test_html.py` has the rest.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use instrlower_coverage::{Coverage, File, Line, Position, Segment, Tally};
use tempfile::tempdir;

use super::figures::{Count, Share};
use super::{Page, write};

fn report(files: Vec<File>, root: &Path, directory: &Path) -> anyhow::Result<()> {
    let coverage = Coverage {
        files,
        ..Coverage::default()
    };
    let page = Page {
        root,
        name: &|path| path.strip_prefix(root).unwrap_or(path).into(),
        notes: &[],
        changed_since: None,
        tests: None,
    };
    write(&coverage, &page, directory)
}

fn named(paths: &[&[u8]]) -> Vec<File> {
    let file = |path: &&[u8]| File {
        path: OsStr::from_bytes(path).into(),
        ..File::default()
    };
    paths.iter().map(file).collect()
}

fn entries(directory: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(directory).unwrap();
    let mut entries = Vec::from_iter(entries.map(|entry| entry.unwrap().path()));
    entries.sort();
    entries
}

/// The page of a file with these counts by line, and segments as line, column and count.
fn page_of(source: Option<&str>, lines: &[(u32, u64)], segments: &[(u32, u32, u64)]) -> String {
    let root = tempdir().unwrap();
    if let Some(source) = source {
        fs::write(root.path().join("a.c"), source).unwrap();
    }
    let segment = |&(line, column, count)| Segment {
        start: Position { line, column },
        count: Some(count),
        is_region_entry: true,
        is_gap: false,
        is_uncertain: false,
    };
    let file = File {
        path: "a.c".into(),
        lines: Vec::from_iter(lines.iter().map(|&(number, count)| Line { number, count })),
        segments: segments.iter().map(segment).collect(),
        ..File::default()
    };
    report(vec![file], root.path(), &root.path().join("out")).unwrap();
    fs::read_to_string(&entries(&root.path().join("out/files"))[0]).unwrap()
}

#[test]
fn only_what_is_complete_is_100_percent() {
    let share = |covered, total| Share(Tally { covered, total }).to_string();
    assert!(share(7, 7).starts_with("<b>100.00%<"));
    assert!(share(99_999, 100_000).starts_with("<b>99.99%<"));
    assert!(share(u64::MAX - 1, u64::MAX).starts_with("<b>99.99%<"));
    assert!(share(2, 3).starts_with("<b>66.67%<"));
    assert!(!share(0, 0).contains('%'));
}

#[test]
fn large_counts_are_short_and_keep_their_value() {
    assert_eq!(Count(999_005).to_string(), "999,005");
    for (count, shown) in [
        (1_000_000, "\"1,000,000\">1.0M<"),
        (999_999_999, "\"999,999,999\">999.9M<"),
        (u64::MAX, "\"18,446,744,073,709,551,615\">18.4E<"),
    ] {
        assert!(Count(count).to_string().contains(shown), "{shown}");
    }
}

#[test]
fn an_unrun_stretch_is_marked_on_each_line_that_ran() {
    let segments = [(1, 1, 5), (1, 5, 0), (1, 7, 0), (3, 4, 5)];
    let page = page_of(Some("a ? b c \nd\n  e : f\n"), &[(1, 5), (3, 5)], &segments);
    assert!(page.contains("<code>a ? <mark>b c</mark> </code>"));
    assert!(page.contains("<code>  <mark>e</mark> : f</code>"));
    // With --diff, a line that has not changed has no count, and is only context.
    assert!(page.contains("<div id=L2><a href=#L2>2</a><code>d</code></div>"));
}

#[test]
fn a_missing_or_short_source_still_has_its_counts() {
    let (lines, segments) = ([(1, 7), (4_000_000_000, 9)], [(1, 90, 0), (1, 99, 7)]);
    for (source, note) in [(None, "cannot be read"), (Some("x\n"), "ends at line 1,")] {
        let page = page_of(source, &lines, &segments);
        assert!(page.contains(note));
        assert!(page.contains(">1</a><b>7</b>") && page.contains(">4000000000</a><b>9</b>"));
    }
}

#[test]
fn every_path_gets_a_page_of_its_own_inside_the_directory() {
    let root = tempdir().unwrap();
    let (long, twin) = (b"long/".repeat(2000), root.path().join("a.c"));
    let paths: [&[u8]; 13] = [
        b"../../up.c",
        b"/absolute.c",
        b"index",
        b"index.html",
        b"report.css",
        b"files/a.c",
        b"a.c",
        b"a.c/b.c",
        twin.as_os_str().as_bytes(),
        b"\xff",
        b"",
        &long,
        &[b'x'; 300],
    ];
    let out = root.path().join("a/b/out");
    report(named(&paths), root.path(), &out).unwrap();
    assert_eq!(entries(root.path()), [root.path().join("a")]);
    assert_eq!(entries(&root.path().join("a")).len(), 1);
    assert_eq!(entries(&out).len(), 4);
    let index = fs::read_to_string(out.join("index.html")).unwrap();
    let pages = entries(&out.join("files"));
    assert_eq!(pages.len(), paths.len());
    for page in pages {
        let link = format!("href={}>", page.strip_prefix(&out).unwrap().display());
        assert_eq!(index.matches(&link).count(), 1);
    }
}

#[test]
fn writing_again_replaces_our_files_and_no_others() {
    let out = tempdir().unwrap();
    let (out, pages) = (out.path(), out.path().join("files"));
    report(named(&[b"old.c"]), out, out).unwrap();
    let copy = pages.join("kept.html");
    fs::copy(&entries(&pages)[0], &copy).unwrap();
    fs::write(out.join("notes.txt"), "mine").unwrap();
    report(named(&[b"new.c"]), out, out).unwrap();
    let [kept, new] = &entries(&pages)[..] else {
        panic!("{:?}", entries(&pages));
    };
    assert_eq!(kept, &copy);
    assert!(new.to_string_lossy().contains("/new-c-"));
    assert_eq!(fs::read(out.join("notes.txt")).unwrap(), b"mine");

    for taken in [new, &out.join("index.html"), &out.join("report.js")] {
        fs::write(taken, "mine").unwrap();
        let error = report(named(&[b"new.c"]), out, out).unwrap_err();
        assert!(error.to_string().starts_with(taken.to_str().unwrap()));
        assert_eq!(fs::read(taken).unwrap(), b"mine");
        assert!(out.join("report.css").exists());
        fs::remove_file(taken).unwrap();
    }
}

#[test]
fn links_do_not_lead_writes_out_of_the_directory() {
    for (name, target) in [("files", ""), ("index.html", "absent")] {
        let (out, elsewhere) = (tempdir().unwrap(), tempdir().unwrap());
        symlink(elsewhere.path().join(target), out.path().join(name)).unwrap();
        let error = report(named(&[b"a.c"]), out.path(), out.path()).unwrap_err();
        assert!(error.to_string().contains("is in the report's way"));
        assert!(entries(elsewhere.path()).is_empty());
    }
}
