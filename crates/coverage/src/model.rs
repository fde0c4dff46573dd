//! What a report shows.

use std::ops::Add;
use std::path::PathBuf;

/// The counts of a profile, in terms of source files.
#[derive(Clone, Debug, Default)]
pub struct Coverage {
    /// In the order of their paths.
    pub files: Vec<File>,
    /// The functions that are left out, because the profile is of another version of them.
    pub mismatches: Vec<Mismatch>,
    /// Whether some function that ran was built without the plugin's option `precise`.
    pub has_imprecise_functions: bool,
    /// The symbols of the functions that were left abruptly, but whose lines debug information does not tell
    /// apart. Each of their regions is corrected as a whole.
    pub with_uncertain_lines: Vec<String>,
    /// The symbols of those in which a derived count was negative, and is shown as 0.
    pub with_negative_counts: Vec<String>,
    /// The symbols of the functions that were compiled in several ways, as under different macros, and
    /// ran in one that is not shown. llvm-cov shows only the first binary's.
    pub with_hidden_versions: Vec<String>,
}

impl Coverage {
    /// The sum over all files.
    pub fn summary(&self) -> Summary {
        (self.files.iter()).fold(Summary::default(), |sum, file| sum + file.summary)
    }
}

/// A function whose counters in the profile do not fit its mapping.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mismatch {
    /// Its symbol.
    pub function: String,
    /// The binaries that have that mapping.
    pub binaries: Vec<PathBuf>,
}

/// One source file, with all instantiations of its templates and generics added up.
#[derive(Clone, Debug, Default)]
pub struct File {
    /// As the compiler recorded it, made absolute by the directory in which that ran.
    pub path: PathBuf,
    /// The lines that have code, in order.
    pub lines: Vec<Line>,
    /// The places at which the count changes, in order.
    pub segments: Vec<Segment>,
    /// In the order of their lines.
    pub branches: Vec<Branch>,
    /// Each instantiation of each function that is defined here.
    pub functions: Vec<Function>,
    /// The figures of `llvm-cov report`. They are added up by function, and so can differ from a
    /// tally of `lines`.
    pub summary: Summary,
}

/// A place in a source file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Position {
    /// From 1.
    pub line: u32,
    /// From 1, in bytes.
    pub column: u32,
}

/// A line that has code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Line {
    /// From 1.
    pub number: u32,
    /// How often it ran.
    pub count: u64,
}

/// The text from `start` to the start of the next segment.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Segment {
    /// Where it begins.
    pub start: Position,
    /// How often it ran, or `None` if it is not code.
    pub count: Option<u64>,
    /// Whether a region begins here. If not, an inner one has ended.
    pub is_region_entry: bool,
    /// Whether it is only the space between two statements.
    pub is_gap: bool,
    /// Whether it is in a function that [is uncertain](Function::is_uncertain).
    pub is_uncertain: bool,
}

/// A condition with two outcomes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Branch {
    /// Where the condition begins, or the use of the macro that it is in.
    pub start: Position,
    /// How often it was true, or `None` if the compiler found that it cannot be.
    pub true_count: Option<u64>,
    /// The same for false.
    pub false_count: Option<u64>,
    /// Whether it is in a function that [is uncertain](Function::is_uncertain).
    pub is_uncertain: bool,
}

/// One instantiation of a function. All those of one definition have the same `start`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Function {
    /// Its name in the profile: its symbol, after its file's name if it is local.
    pub name: String,
    /// Where its body begins.
    pub start: Position,
    /// Where its body ends.
    pub end: Position,
    /// How often it was called.
    pub count: u64,
    /// Whether option `precise` has shown that control left it, or one of its calls, abruptly. Its lines have
    /// been corrected, but the counts of its regions and branches may be wrong.
    pub is_uncertain: bool,
}

/// How much of a file, or of several, has run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Summary {
    /// Lines that have code.
    pub lines: Tally,
    /// Definitions. One is covered if any of its instantiations has run.
    pub functions: Tally,
    /// Stretches of code that have a count of their own.
    pub regions: Tally,
    /// Outcomes of conditions.
    pub branches: Tally,
}

impl Add for Summary {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            lines: self.lines + other.lines,
            functions: self.functions + other.functions,
            regions: self.regions + other.regions,
            branches: self.branches + other.branches,
        }
    }
}

/// How many things there are, and how many of them have run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tally {
    /// Those with a count above 0.
    pub covered: u64,
    /// All of them.
    pub total: u64,
}

impl Tally {
    /// `None` if there is nothing to cover.
    pub fn percent(self) -> Option<f64> {
        (self.total != 0).then(|| 100.0 * self.covered as f64 / self.total as f64)
    }

    /// Adds `things` that each ran `count` times.
    pub(crate) fn record(&mut self, things: u64, count: u64) {
        self.total += things;
        self.covered += if count > 0 { things } else { 0 };
    }
}

impl Add for Tally {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            covered: self.covered + other.covered,
            total: self.total + other.total,
        }
    }
}
