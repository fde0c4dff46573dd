//! `instrlower affected`.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::Result;
use instrlower_coverage::{FunctionId, Index};

use super::changes::Changes;
use super::names::{Links, Name, Nesting, spread};
use super::snapshot::Snapshot;
use crate::args::AffectedArgs;
use crate::message::{self, printable, some_of};
use crate::runners::{self, Format};
use crate::{function_name, output};

/// More reasons to choose every test than these are only counted.
const MAX_REASONS: usize = 10;

type Test = Vec<u8>;

#[derive(Default)]
struct Affected {
    known: BTreeSet<Test>,
    /// Each with the first reason that was found.
    chosen: BTreeMap<Test, String>,
    /// The reasons to choose every test, new ones too.
    for_all: BTreeSet<String>,
    nesting: Nesting,
    /// The tests that ctest or Cargo knew.
    announced: BTreeSet<Test>,
}

pub fn run(args: &AffectedArgs) -> Result<()> {
    // `$(...)` drops the status, and some runners take an empty filter for no tests.
    answer(args).inspect_err(|_| {
        args.format
            .map(|format| writeln!(io::stdout(), "{}", format.everything()));
    })
}

fn answer(args: &AffectedArgs) -> Result<()> {
    let snapshot = Snapshot::open(&args.directory)?;
    let index = Index::new(&snapshot.mapping);
    let changes = Changes::find(&snapshot, &index, args.revision.as_deref(), &args.exclude)?;
    let mut affected = Affected::make(&snapshot, &index, &changes);

    if let Some(reason) = affected.for_all.first() {
        for test in &affected.known {
            (affected.chosen.entry(test.clone())).or_insert_with(|| reason.clone());
        }
    }
    if args.explain {
        let mut out = io::BufWriter::new(io::stderr().lock());
        for (test, reason) in &affected.chosen {
            writeln!(out, "{}: {}", Name(test), printable(reason))?;
        }
    }
    affected.summarise(&changes);
    output::write(Path::new("-"), |out| match args.format {
        Some(format) => {
            let chosen = affected.for_runner(format);
            let chosen = affected.for_all.is_empty().then_some(&chosen);
            out.write_all(&format.filter(snapshot.data(), chosen))?;
            writeln!(out)
        }
        None => (affected.chosen.keys()).try_for_each(|test| writeln!(out, "{}", Name(test))),
    })
}

impl Affected {
    fn make(snapshot: &Snapshot, index: &Index, changes: &Changes) -> Self {
        let mut affected = Self {
            known: snapshot.tests.clone(),
            ..Self::default()
        };
        affected.for_all.extend(changes.unexplained.iter().cloned());
        let doubts = snapshot.doubts.iter();
        (affected.for_all)
            .extend(doubts.map(|it| format!("the recording does not match the sources; {it}")));

        let mut descriptions = HashMap::new();
        let mut describe = |function: FunctionId| -> String {
            let describe = || {
                let name = function_name::readable(&index.name(function)).into_owned();
                let line = index.definition(function).start.line;
                format!("{name} ({}:{line})", changes.functions[&function].display())
            };
            descriptions
                .entry(function)
                .or_insert_with(describe)
                .clone()
        };
        let mut nesting = Nesting::default();
        let (mut harnesses, mut cut_short) = (Vec::new(), BTreeSet::new());
        let mut unsure = BTreeMap::<Test, PathBuf>::new();
        let troubles = snapshot.walk(index, |portion| {
            let functions = portion.functions.iter().map(|&(function, _)| function);
            let mut entered = functions.filter(|it| changes.functions.contains_key(it));
            let Some(test) = portion.test else {
                let reason = |it| format!("{} has changed, and ran outside any test", describe(it));
                return affected.for_all.extend(entered.map(reason));
            };
            nesting.note(portion.test, portion.outer);
            if let Some(function) = entered.next() {
                affected.choose(test, || format!("entered {}", describe(function)));
                harnesses.push((test.to_vec(), portion.outer.map(Vec::from)));
            } else if portion.is_cut_short
                && portion.functions.iter().any(|it| !index.is_precise(it.0))
            {
                cut_short.insert(test.to_vec());
            }
            if let Some(binary) = portion.lost_binary
                && (changes.has_any() || snapshot.rebuilt.contains(binary))
            {
                unsure.insert(test.into(), binary.into());
            }
        });
        (affected.for_all).extend(
            troubles
                .iter()
                .map(|it| format!("some counts are lost; {it}")),
        );

        if !unsure.is_empty() {
            message::note(format_args!(
                "the recording does not match the binaries of {}, which are chosen since nothing says what they ran",
                some_of(unsure.keys().map(|test| Name(test)))
            ));
        }
        for (test, binary) in unsure {
            harnesses.push((test.clone(), None));
            let binary = binary.display();
            affected.choose(&test, || {
                format!("ran {binary}, which was then rebuilt or deleted")
            });
        }
        affected.follow_nesting(&nesting, harnesses);
        (affected.nesting, affected.announced) = (nesting, runners::announced(snapshot.data()));
        affected.add_uncounted(changes);
        affected.follow_fixtures(&runners::dependents(snapshot.data()));
        if affected.for_all.is_empty() && changes.has_any() {
            cut_short.retain(|test| !affected.chosen.contains_key(test));
            warn_of_gaps(snapshot, &cut_short);
        }
        affected
    }

    fn choose(&mut self, test: &[u8], reason: impl FnOnce() -> String) -> bool {
        let is_new = !self.chosen.contains_key(test);
        if is_new {
            self.chosen.insert(test.into(), reason());
        }
        is_new
    }

    /// What a harness runs between its tests may affect them all. And it fails if one of them does: `parts`
    /// are the chosen tests, each with its harness if that is known.
    fn follow_nesting(&mut self, nesting: &Nesting, parts: Vec<(Test, Option<Test>)>) {
        nesting.spread_inwards(
            Vec::from_iter(self.chosen.keys().cloned()),
            |test, outer| {
                self.choose(test, || {
                    format!("is part of {}, which is chosen", Name(outer))
                })
            },
        );
        let mut add = |test: &[u8], part: &[u8]| {
            self.choose(test, || {
                format!("has the part {}, which is chosen", Name(part))
            })
        };
        let mut outermost = Vec::new();
        for (test, harness) in parts {
            harness.as_ref().map(|it| add(it, &test));
            outermost.push(harness.unwrap_or(test));
        }
        nesting.spread_outwards(outermost, add);
    }

    fn follow_fixtures(&mut self, dependents: &Links) {
        spread(
            dependents,
            self.chosen.keys().cloned().collect(),
            |test, needed| self.choose(test, || format!("needs {}, which is chosen", Name(needed))),
        );
    }

    /// A test that a runner knew may have been filtered out, or have run only code without counters.
    fn add_uncounted(&mut self, changes: &Changes) {
        let announced = &self.announced - &self.known;
        if changes.has_any() && !announced.is_empty() {
            message::note(format_args!(
                "chosen for any change, since the recording has no counts of theirs: {}",
                some_of(announced.iter().map(|test| Name(test)))
            ));
            for test in &announced {
                self.choose(test, || "has no counts in the recording".into());
            }
        }
        self.known.extend(announced);
    }

    /// A harness is chosen with any of its parts. GoogleTest is told only of those, and other runners only
    /// of the harness.
    fn for_runner(&self, format: Format) -> BTreeSet<Test> {
        let is_meant = |test: &&Test| match format {
            // One of its own tests may start another harness, and has a dot in its name.
            Format::Gtest => {
                !self.nesting.has_parts(test)
                    || (test.contains(&b'.') && !self.announced.contains(*test))
            }
            _ => !self.nesting.is_part(test) || self.announced.contains(*test),
        };
        self.chosen.keys().filter(is_meant).cloned().collect()
    }

    fn summarise(&self, changes: &Changes) {
        if !changes.harmless.is_empty() {
            message::note(format_args!(
                "only comments or spacing between functions have changed in {}",
                some_of(changes.harmless.iter().map(|key| key.display()))
            ));
        }
        for reason in self.for_all.iter().take(MAX_REASONS) {
            message::note(format_args!("every test is chosen, since {reason}"));
        }
        if let more @ 1.. = self.for_all.len().saturating_sub(MAX_REASONS) {
            message::note(format_args!("and for {more} more reasons"));
        }
        let is_leaf = |test: &&Test| !self.nesting.has_parts(test);
        let (chosen, known) = (
            self.chosen.keys().filter(is_leaf).count(),
            self.known.iter().filter(is_leaf).count(),
        );
        match chosen {
            0 if changes.functions.is_empty() => {
                message::note("no code has changed, so no test is chosen")
            }
            0 => message::note("no test entered a function that has changed, so none is chosen"),
            _ => message::note(format_args!("{chosen} of {known} tests are chosen")),
        }
    }
}

fn warn_of_gaps(snapshot: &Snapshot, cut_short: &BTreeSet<Test>) {
    if snapshot.has_failed {
        message::warning(
            "the recorded command failed, and any tests that it did not reach are in no list",
        );
    }
    if !cut_short.is_empty() {
        message::warning(format_args!(
            "not chosen, but ended abruptly, maybe in a changed function that had yet to count: {}; \
             a recording with --precise can tell",
            some_of(cut_short.iter().map(|test| Name(test)))
        ));
    }
}
