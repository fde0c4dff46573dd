//! Collects a merge's problems as one warning each: a count, and a few examples.

use std::collections::BTreeMap;

use foldhash::HashSet;

const EXAMPLES: usize = 5;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Problem {
    Empty,
    NoValues,
    UnsavedValues,
    CounterMismatch,
    PseudoCountMismatch,
    BitmapMismatch,
    SiteMismatch,
    Overflow,
    TooManyValues,
    RepeatedSize,
    UnweightedValue,
    UnweightedHeapProfile,
}

impl Problem {
    /// The noun to count, and the rest of the message: what is wrong, and what was done.
    fn wording(self) -> (&'static str, &'static str) {
        match self {
            Self::Empty => ("empty file", " with nothing to merge"),
            Self::NoValues => (
                "file",
                " with value sites but no value blocks, or blank ones (written in continuous mode or by a pool, or truncated just before them); counts were merged and the sites left empty, so PGO learns no call targets or sizes there",
            ),
            Self::UnsavedValues => (
                "run",
                " with no value profiles, which a store gets only at a normal exit or on a write; counts were merged and the sites left empty, so PGO learns no call targets or sizes there",
            ),
            Self::CounterMismatch => (
                "function",
                " with a counter mismatch (same hash, different number of counters); the first file's counters were kept and the others left out",
            ),
            Self::PseudoCountMismatch => (
                "function",
                " with a counter mismatch (pseudo-counts against real counts); the first file's were kept",
            ),
            Self::BitmapMismatch => (
                "function",
                " with an MC/DC bitmap size mismatch; counters were added and the first file's bitmap and value sites kept",
            ),
            Self::SiteMismatch => (
                "function",
                " with a value site count mismatch; counters were added and the first file's sites kept",
            ),
            Self::Overflow => (
                "function",
                " with a counter overflow; the count stays at its maximum",
            ),
            Self::TooManyValues => (
                "function",
                " with over 255 values at one site; the rarest were dropped, as the format requires",
            ),
            Self::RepeatedSize => (
                "function",
                " with the same memory-operation size twice at one site, which LLVM calls an invalid profile; both were kept",
            ),
            Self::UnweightedValue => (
                "function",
                " with values left unweighted to match llvm-profdata's output; their counts are too low, and are right without --weigh-values-like-llvm",
            ),
            Self::UnweightedHeapProfile => (
                "file",
                " with a weight and a heap profile; as in LLVM, the heap profile counts once",
            ),
        }
    }
}

/// An input's place in the order of the merge.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct FileIndex(u32);

/// A function with a problem in the current file.
pub(super) struct Subject<'a> {
    pub slot: u32,
    pub name: &'a [u8],
    pub first_file: FileIndex,
}

#[derive(Default)]
struct Tally {
    /// The files or functions, each once.
    subjects: HashSet<u32>,
    examples: Vec<Example>,
}

struct Example {
    subject: u32,
    text: String,
    /// The number of the last file that had this problem, so that each file counts once.
    last_seen: usize,
    more_files: usize,
}

impl Example {
    fn describe(self) -> String {
        match self.more_files {
            0 => self.text,
            1 => format!("{}; also in 1 more file", self.text),
            more => format!("{}; also in {more} more files", self.text),
        }
    }
}

#[derive(Default)]
pub(super) struct Warnings {
    /// The names of the inputs so far. The last is being merged.
    files: Vec<Box<str>>,
    tallies: BTreeMap<Problem, Tally>,
}

impl Warnings {
    pub fn begin_file(&mut self, name: &str) -> FileIndex {
        self.files.push(name.into());
        FileIndex(self.files.len() as u32 - 1)
    }

    pub fn about_file(&mut self, problem: Problem) {
        self.note(problem, self.files.len() as u32, |files| {
            files[files.len() - 1].to_string()
        });
    }

    #[cold]
    pub fn about_function(
        &mut self,
        problem: Problem,
        Subject {
            slot,
            name,
            first_file,
        }: Subject,
    ) {
        self.note(problem, slot, |files| {
            let (name, first, current) = (
                String::from_utf8_lossy(name),
                &files[first_file.0 as usize],
                &files[files.len() - 1],
            );
            if first == current {
                format!("{name}: in {current}")
            } else {
                format!("{name}: in {current}, first seen in {first}")
            }
        });
    }

    pub fn finish(self) -> impl Iterator<Item = String> {
        self.tallies
            .into_iter()
            .map(|(problem, Tally { subjects, examples })| {
                let (count, (noun, cause)) = (subjects.len(), problem.wording());
                let mut examples: Vec<_> = examples.into_iter().map(Example::describe).collect();
                if count > examples.len() {
                    examples.push(format!("and {} more", count - examples.len()));
                }
                let plural = if count == 1 { "" } else { "s" };
                format!(
                    "{count} {noun}{plural}{cause}:\n  {}",
                    examples.join("\n  ")
                )
            })
    }

    fn note(
        &mut self,
        problem: Problem,
        subject: u32,
        example: impl FnOnce(&[Box<str>]) -> String,
    ) {
        let tally = self.tallies.entry(problem).or_default();
        let now = self.files.len();
        if tally.subjects.insert(subject) && tally.examples.len() < EXAMPLES {
            tally.examples.push(Example {
                subject,
                text: example(&self.files),
                last_seen: now,
                more_files: 0,
            });
        } else if let Some(known) = tally
            .examples
            .iter_mut()
            .find(|known| known.subject == subject)
        {
            known.more_files += usize::from(known.last_seen != now);
            known.last_seen = now;
        }
    }
}
