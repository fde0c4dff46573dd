//! `instrlower affected`.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use instrlower_coverage::{FunctionId, Index};

use super::changes::Changes;
use super::names::Name;
use super::snapshot::Snapshot;
use crate::args::AffectedArgs;
use crate::data::Data;
use crate::message::{self, printable, some_of};
use crate::{function_name, output, runners};

/// More reasons to choose every test than these are only counted.
const MAX_REASONS: usize = 10;

type Test = Vec<u8>;

#[derive(Default)]
struct Choice {
    known: BTreeSet<Test>,
    /// Each with the first reason that was found.
    chosen: BTreeMap<Test, String>,
    /// The reasons to choose every test, new ones too.
    for_all: BTreeSet<String>,
}

pub fn run(args: &AffectedArgs) -> Result<()> {
    let data =
        Data::find(&args.directory).context("run `instrlower cov --per-test -- COMMAND` first")?;
    let snapshot = Snapshot::open(data)?;
    let index = Index::new(&snapshot.mapping);
    let changes = Changes::find(&snapshot, &index, args.revision.as_deref(), &args.exclude)?;
    let mut choice = Choice::make(&snapshot, &index, &changes);

    if let Some(reason) = choice.for_all.first() {
        for test in &choice.known {
            (choice.chosen.entry(test.clone())).or_insert_with(|| reason.clone());
        }
    }
    if args.explain {
        let mut out = io::BufWriter::new(io::stderr().lock());
        for (test, reason) in &choice.chosen {
            writeln!(out, "{}: {}", Name(test), printable(reason))?;
        }
    }
    choice.summarise(&changes);
    output::write(Path::new("-"), |out| match args.format {
        Some(format) => {
            let chosen = BTreeSet::from_iter(choice.chosen.into_keys());
            let chosen = choice.for_all.is_empty().then_some(&chosen);
            out.write_all(&format.filter(snapshot.data(), chosen))?;
            writeln!(out)
        }
        None => (choice.chosen.keys()).try_for_each(|test| writeln!(out, "{}", Name(test))),
    })
}

impl Choice {
    fn make(snapshot: &Snapshot, index: &Index, changes: &Changes) -> Self {
        let mut choice = Self::default();
        choice.for_all.extend(changes.unexplained.iter().cloned());
        let doubts = snapshot.doubts.iter();
        (choice.for_all)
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
        // For each test, those that its harness switched to.
        let mut inner = HashMap::<Test, BTreeSet<Test>>::new();
        let mut unsure = BTreeMap::<Test, PathBuf>::new();
        let troubles = snapshot.walk(index, |portion| {
            let functions = portion.functions.iter().map(|&(function, _)| function);
            let mut entered = functions.filter(|it| changes.functions.contains_key(it));
            let Some(test) = portion.test else {
                let reason = |it| format!("{} has changed, and ran outside any test", describe(it));
                return choice.for_all.extend(entered.map(reason));
            };
            choice.known.insert(test.into());
            if let Some(outer) = portion.outer {
                inner.entry(outer.into()).or_default().insert(test.into());
            }
            if let Some(function) = entered.next() {
                choice.choose(test, || format!("entered {}", describe(function)));
            }
            if let Some(binary) = portion.lost_binary
                && (changes.has_any() || snapshot.rebuilt.contains(binary))
            {
                unsure.insert(test.into(), binary.into());
            }
        });
        (choice.for_all).extend(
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
            let binary = binary.display();
            choice.choose(&test, || {
                format!("ran {binary}, which was then rebuilt or deleted")
            });
        }
        choice.follow_nesting(&inner);
        choice.add_uncounted(runners::announced(snapshot.data()), changes);
        choice
    }

    fn choose(&mut self, test: &[u8], reason: impl FnOnce() -> String) -> bool {
        let is_new = !self.chosen.contains_key(test);
        if is_new {
            self.chosen.insert(test.into(), reason());
        }
        is_new
    }

    /// What a harness runs between its tests may affect them all. And it fails if one of them does.
    fn follow_nesting(&mut self, inner: &HashMap<Test, BTreeSet<Test>>) {
        let mut outer = HashMap::<Test, BTreeSet<Test>>::new();
        for (harness, test) in inner
            .iter()
            .flat_map(|(it, all)| all.iter().map(move |test| (it, test)))
        {
            outer
                .entry(test.clone())
                .or_default()
                .insert(harness.clone());
        }
        for (neighbours, relation) in [(inner, "is part of"), (&outer, "has the part")] {
            let mut left = Vec::from_iter(self.chosen.keys().cloned());
            while let Some(test) = left.pop() {
                for other in neighbours.get(&test).into_iter().flatten() {
                    if self.choose(other, || {
                        format!("{relation} {}, which is chosen", Name(&test))
                    }) {
                        left.push(other.clone());
                    }
                }
            }
        }
    }

    /// A test that a runner knew may have been filtered out, or have run only code without counters.
    fn add_uncounted(&mut self, mut announced: BTreeSet<Test>, changes: &Changes) {
        announced.retain(|test| !self.known.contains(test));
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
        let (chosen, known) = (self.chosen.len(), self.known.len());
        match chosen {
            0 if changes.functions.is_empty() => {
                message::note("no code has changed, so no test is chosen")
            }
            0 => message::note("no test entered a function that has changed, so none is chosen"),
            _ => message::note(format_args!("{chosen} of {known} tests are chosen")),
        }
    }
}
