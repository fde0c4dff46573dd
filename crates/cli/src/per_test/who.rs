//! `instrlower who`.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::ffi::{OsStr, OsString};
use std::io::Write;
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::path::{self, Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use instrlower_coverage::{FunctionId, Index};

use super::lines::Sums;
use super::names::Name;
use super::snapshot::Snapshot;
use crate::args::WhoArgs;
use crate::message::{self, some_of};
use crate::{function_name, output};

/// Some lines of a file, as a user names them.
#[derive(Clone)]
pub struct Place {
    file: PathBuf,
    lines: Range<u32>,
}

impl Place {
    /// It also takes `FILE:LINE:COLUMN`, as compilers print it.
    pub fn parse(text: OsString) -> Result<Self> {
        let split = |text: &'_ [u8]| -> Option<(Vec<u8>, String)> {
            let colon = text.iter().rposition(|&byte| byte == b':')?;
            let rest = str::from_utf8(&text[colon + 1..]).ok()?;
            Some((text[..colon].into(), rest.trim().into()))
        };
        let number = |text: &str| {
            text.trim()
                .parse::<u32>()
                .ok()
                .filter(|it| (1..u32::MAX).contains(it))
        };
        let parse = || {
            let text = text.as_bytes();
            let (mut file, mut lines) = split(text.strip_suffix(b":").unwrap_or(text))?;
            if !Path::new(OsStr::from_bytes(&file)).exists()
                && let Some(before) = split(&file).filter(|it| number(&it.1).is_some())
            {
                (file, lines) = before;
            }
            let (first, last) = lines.split_once('-').unwrap_or((&lines, &lines));
            Some(Self {
                file: OsStr::from_bytes(&file).into(),
                lines: number(first)?..number(last)? + 1,
            })
        };
        let place = parse().context("wanted FILE:LINE or FILE:FIRST-LAST, with lines from 1")?;
        ensure!(!place.lines.is_empty(), "the last line is before the first");
        Ok(place)
    }
}

/// How often each test ran something. `None` stands for the counts outside any test.
type Answer = BTreeMap<Option<Vec<u8>>, u64>;

pub fn run(args: &WhoArgs) -> Result<()> {
    let snapshot = Snapshot::open(&args.directory)?;
    let index = Index::new(&snapshot.mapping);
    let (subject, mut answer) = match (&args.place, &args.function) {
        (Some(place), _) => ran_lines(&snapshot, &index, place)?,
        (None, name) => ran_function(&snapshot, &index, name.as_deref().unwrap_or_default())?,
    };
    snapshot.doubts.iter().for_each(message::warning);
    answer.retain(|_, count| *count > 0);
    match (answer.remove(&None), answer.is_empty()) {
        (None, true) => message::note(format_args!("no test ran {subject}")),
        (Some(_), true) => message::note(format_args!("{subject} ran only outside any test")),
        (Some(_), false) => message::note(format_args!("{subject} also ran outside any test")),
        (None, false) => {}
    }
    output::write(Path::new("-"), |out| {
        for (test, count) in &answer {
            let name = Name(test.as_deref().unwrap_or_default());
            match args.counts {
                true => writeln!(out, "{name}\t{count}")?,
                false => writeln!(out, "{name}")?,
            }
        }
        Ok(())
    })
}

/// Each test's counters in the functions that are wanted.
fn sums(
    snapshot: &Snapshot,
    index: &Index,
    is_wanted: impl Fn(FunctionId) -> bool,
) -> BTreeMap<Option<Vec<u8>>, Sums> {
    let (mut tests, mut lost) = (BTreeMap::<_, Sums>::new(), BTreeSet::new());
    let troubles = snapshot.walk(index, |portion| {
        lost.extend(portion.test.and(portion.lost_binary).map(Path::to_owned));
        let mut wanted = portion
            .functions
            .into_iter()
            .filter(|it| is_wanted(it.0))
            .peekable();
        if wanted.peek().is_some() {
            (tests.entry(portion.test.map(Vec::from)).or_default()).add(wanted);
        }
    });
    for trouble in troubles {
        message::warning(format_args!("{trouble}; its tests may be missing"));
    }
    if !lost.is_empty() {
        message::warning(format_args!(
            "rebuilt or deleted before the recording ended, so their tests may be missing: {}",
            some_of(lost.iter().map(|path| path.display()))
        ));
    }
    tests
}

/// For several lines, a test's count is that of the one that it ran most often.
fn ran_lines(snapshot: &Snapshot, index: &Index, place: &Place) -> Result<(String, Answer)> {
    let key = find_source(snapshot, &place.file)?;
    let Range { start, end } = place.lines;
    let subject = match end - start {
        1 => format!("{}:{start}", key.display()),
        _ => format!("{}:{start}-{}", key.display(), end - 1),
    };
    let now = std::fs::read(snapshot.tree.root.join(&key)).ok();
    if snapshot.text(&key)?.is_some_and(|then| Some(then) != now) {
        message::warning(format_args!(
            "{} has changed, and its lines are numbered as they were in the recording",
            key.display()
        ));
    }
    let mut counter = index.line_counter(|path, first, last| {
        first < end && last >= start && snapshot.keys.get(path) == Some(&key)
    });
    let asked = |lines: Range<u32>| lines.start.max(start)..lines.end.min(end);
    let mut has_code = false;
    counter.count(index.functions().map(|it| (it, None)), |_, lines, _| {
        has_code |= !asked(lines).is_empty();
    });
    ensure!(has_code, "{subject} has no code that is counted");

    let tests = sums(snapshot, index, |function| counter.concerns(function));
    let count = |(test, sums): (_, Sums)| {
        let mut counts = BTreeMap::<u32, u64>::new();
        sums.for_each_run(&mut counter, |_, lines, count| {
            for line in asked(lines) {
                let sum = counts.entry(line).or_default();
                *sum = sum.saturating_add(count);
            }
        });
        (test, counts.into_values().max().unwrap_or(0))
    };
    Ok((subject, tests.into_iter().map(count).collect()))
}

/// The key of the source that has this path, or else of the only one whose path ends so.
fn find_source(snapshot: &Snapshot, file: &Path) -> Result<PathBuf> {
    let keys = BTreeSet::from_iter(snapshot.keys.values());
    let exact = snapshot.tree.key(&path::absolute(file)?);
    if keys.contains(&exact) {
        return Ok(exact);
    }
    let shown = file.display();
    ensure!(
        !file.exists(),
        "{shown} is unknown to the recording: no binary that was built for coverage has code from it"
    );
    match Vec::from_iter(keys.into_iter().filter(|key| key.ends_with(file)))[..] {
        [only] => Ok(only.clone()),
        [] => bail!("{shown} is unknown: there is no such file, and no source's path ends so"),
        ref several => bail!(
            "{shown} may mean {}",
            some_of(several.iter().map(|key| key.display()))
        ),
    }
}

fn ran_function(snapshot: &Snapshot, index: &Index, name: &str) -> Result<(String, Answer)> {
    let is_meant = |function: &FunctionId| function_name::is_meant(&index.name(*function), name);
    let functions = HashSet::<_>::from_iter(index.functions().filter(is_meant));
    ensure!(
        !functions.is_empty(),
        "no function that is counted has the name {name}"
    );
    let places = BTreeSet::from_iter(functions.iter().map(|&function| {
        let place = index.definition(function);
        let file = snapshot
            .keys
            .get(place.path)
            .map_or(place.path, PathBuf::as_path);
        (file, place.start.line)
    }));
    if places.len() > 1 {
        let places = places
            .iter()
            .map(|(file, line)| format!("{}:{line}", file.display()));
        message::note(format_args!(
            "{name} means several functions, at {}",
            some_of(places)
        ));
    }
    let tests = sums(snapshot, index, |function| functions.contains(&function));
    let count = |(test, sums): (_, Sums)| {
        let calls = sums
            .functions()
            .map(|(it, counters)| index.calls(it, counters));
        (test, calls.fold(0, u64::saturating_add))
    };
    Ok((name.into(), tests.into_iter().map(count).collect()))
}
