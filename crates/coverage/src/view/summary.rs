//! A file's figures, which llvm-cov adds up function by function.

use foldhash::HashMap;

use super::branches::{branches_in, expansions_in};
use super::lines;
use super::segments::Flattener;
use crate::decode::{Body, RegionKind, Term};
use crate::evaluate::Evaluated;
use crate::{File, Position, Summary, Tally};

/// Where a function begins and ends. rustc gives it no region that holds all the others.
pub(crate) fn span(body: &Body) -> (Position, Position) {
    let first = &body.regions[0];
    let own = body.regions[body.files[0].regions()].iter();
    let ends = own.map(|region| region.end);
    (first.start, ends.fold(first.end, Position::max))
}

/// The figures of each definition, by where it begins: the best of any of its instantiations.
#[derive(Default)]
pub(super) struct Definitions(HashMap<Position, Summary>);

impl Definitions {
    pub fn add(
        &mut self,
        counts: &Evaluated,
        chosen: Option<&ChosenLines>,
        flattener: &mut Flattener,
    ) {
        let first = &counts.body.regions[0];
        let mut new = Summary::default();
        new.functions.record(1, counts.calls());
        match chosen {
            Some(chosen) => new.regions = chosen_regions(counts, chosen),
            None => {
                flattener.add(counts, 0);
                new.lines = lines::tally(flattener.flatten());
                new.regions = regions(counts, 0..counts.body.regions.len(), |_| true);
                new.branches = branches(counts);
            }
        }
        let best = self.0.entry(first.start).or_default();
        let max = |a: Tally, b: Tally| Tally {
            covered: a.covered.max(b.covered),
            total: a.total.max(b.total),
        };
        *best = Summary {
            lines: max(best.lines, new.lines),
            functions: max(best.functions, new.functions),
            regions: max(best.regions, new.regions),
            branches: max(best.branches, new.branches),
        };
    }

    pub fn summary(&self) -> Summary {
        (self.0.values()).fold(Summary::default(), |sum, &summary| sum + summary)
    }
}

fn regions(counts: &Evaluated, range: std::ops::Range<usize>, on: impl Fn(u32) -> bool) -> Tally {
    let mut tally = Tally::default();
    for region in &counts.body.regions[range] {
        if region.kind == RegionKind::Code && on(region.start.line) {
            tally.record(1, counts.count(region.count));
        }
    }
    tally
}

/// A region in a macro is taken to be on the line that uses the macro.
fn chosen_regions(counts: &Evaluated, chosen: &ChosenLines) -> Tally {
    let body = counts.body;
    let is_chosen = |line| chosen.any_in(line, line);
    let mut tally = regions(counts, body.files[0].regions(), is_chosen);
    let used = expansions_in(body, 0).filter(|(start, _)| is_chosen(start.line));
    for_each_file(body, used.map(|(_, file)| file).collect(), |file| {
        tally = tally + regions(counts, body.files[file as usize].regions(), |_| true);
    });
    tally
}

fn branches(counts: &Evaluated) -> Tally {
    let mut tally = Tally::default();
    if !counts.body.branches.is_empty() {
        for_each_file(counts.body, vec![0], |file| {
            let terms = branches_in(counts.body, file)
                .iter()
                .flat_map(|it| it.counts);
            for term in terms.filter(|&term| term != Term::Zero) {
                tally.record(1, counts.count(term));
            }
        });
    }
    tally
}

/// Visits some virtual files, and all that they expand to.
fn for_each_file(body: &Body, mut pending: Vec<u32>, mut visit: impl FnMut(u32)) {
    while let Some(file) = pending.pop() {
        visit(file);
        pending.extend(expansions_in(body, file).map(|(_, inner)| inner));
    }
}

/// The lines of one file that a [`Selection`](crate::Selection) chooses, in order.
pub(super) struct ChosenLines(Vec<u32>);

impl ChosenLines {
    pub fn new(file: &File, is_chosen: impl Fn(u32) -> bool) -> Self {
        let (Some(first), Some(last)) = (file.segments.first(), file.segments.last()) else {
            return Self(Vec::new());
        };
        Self(
            (first.start.line..=last.start.line)
                .filter(|&line| is_chosen(line))
                .collect(),
        )
    }

    pub fn any_in(&self, first: u32, last: u32) -> bool {
        let next = self.0.partition_point(|&line| line < first);
        self.0.get(next).is_some_and(|&line| line <= last)
    }

    /// Drops a file's other lines and branches and tallies the rest. Returns `None` if nothing is left.
    pub fn narrow(&self, mut file: File) -> Option<File> {
        file.lines
            .retain(|line| self.any_in(line.number, line.number));
        (file.branches).retain(|branch| self.any_in(branch.start.line, branch.start.line));
        for line in &file.lines {
            file.summary.lines.record(1, line.count);
        }
        let outcomes = (file.branches.iter()).flat_map(|it| [it.true_count, it.false_count]);
        for count in outcomes.flatten() {
            file.summary.branches.record(1, count);
        }
        (file.summary != Summary::default()).then_some(file)
    }
}
