//! Flattens regions, which nest and overlap, into segments, which do not.
//!
//! The count at any place is that of the region that began last among those that are open there.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use foldhash::HashMap;

use super::corrections::{Corrections, Turn};
use crate::decode::RegionKind;
use crate::evaluate::Evaluated;
use crate::precise::Correction;
use crate::{Line, Position, Segment};

/// A position as one number, which compares faster.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Place(u64);

impl Place {
    const END_OF_FILE: Self = Self(u64::MAX);

    fn of(position: Position) -> Self {
        Self(u64::from(position.line) << 32 | u64::from(position.column))
    }

    fn position(self) -> Position {
        Position {
            line: (self.0 >> 32) as u32,
            column: self.0 as u32,
        }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Counted {
    start: Place,
    end: Place,
    pub count: u64,
    pub kind: RegionKind,
    is_uncertain: bool,
}

/// Regions that have the same one are added up.
pub(super) type Extent = (Place, Place, RegionKind);

impl Counted {
    pub fn extent(&self) -> Extent {
        (self.start, self.end, self.kind)
    }
}

/// Flattened regions.
pub(super) struct Flat<'a> {
    pub segments: &'a [Segment],
    /// The lines whose true counts do not follow from those, in order.
    pub corrected: Vec<Line>,
}

/// Regions that never ran, each once.
pub(super) struct Outline(Vec<Counted>);

/// Collects regions and flattens them. It is meant to be used again, to save allocations.
#[derive(Default)]
pub(super) struct Flattener {
    regions: Vec<Counted>,
    /// The counts of regions in macros. These repeat so often that it pays to add them up at once.
    in_macros: HashMap<Extent, u64>,
    /// The open regions' ends and indexes, the first to end on top.
    by_end: BinaryHeap<Reverse<(Place, usize)>>,
    /// The indexes of the open regions, in order. Closed ones linger until they are on top.
    by_start: Vec<usize>,
    segments: Vec<Segment>,
    corrections: Corrections,
    /// Only kept while there is something to correct.
    turns: Option<Vec<Turn>>,
}

impl Flattener {
    /// Adds the regions in one of a function's virtual files.
    pub fn add(&mut self, counts: &Evaluated, file: u32) {
        if let Some(correction) = &counts.correction {
            self.correct(counts, file, correction);
        }
        if file == 0 || counts.is_uncertain() {
            return self.regions.extend(regions_of(counts, file));
        }
        for it in regions_of(counts, file) {
            let sum = self.in_macros.entry(it.extent()).or_default();
            *sum = sum.saturating_add(it.count);
        }
    }

    /// A region that decides a line among all of a file's regions also does so among its own function's.
    fn correct(&mut self, counts: &Evaluated, file: u32, correction: &Correction) {
        let mut alone = Self {
            regions: regions_of(counts, file).collect(),
            ..Self::default()
        };
        let mut indexes = HashMap::<_, Vec<_>>::default();
        for (region, index) in alone
            .regions
            .iter()
            .zip(counts.body.files[file as usize].regions())
        {
            indexes.entry(region.extent()).or_default().push(index);
        }
        self.corrections.add(&alone.sweep(true), |region, line| {
            let counts = indexes[&region.extent()]
                .iter()
                .map(|&it| correction.count(file, it, line));
            // A system header's macro can leave several of one extent, which are the same code.
            counts.max().unwrap_or(0)
        });
    }

    /// Takes the regions that were added, which have no counts. `next_line` is one that follows them, if
    /// their file has more regions: an empty region is flattened in another way if it is the very last.
    pub fn take_outline(&mut self, next_line: Option<u32>) -> Outline {
        self.regions.extend(next_line.map(|line| Counted {
            start: Place::of(Position { line, column: 1 }),
            end: Place::of(Position { line, column: 2 }),
            count: 0,
            kind: RegionKind::Skipped,
            is_uncertain: false,
        }));
        self.add_up_repeats();
        Outline(std::mem::take(&mut self.regions))
    }

    pub fn add_outline(&mut self, outline: &Outline) {
        self.regions.extend(&outline.0);
    }

    /// Flattens the regions that were added since the last call.
    pub fn flatten(&mut self) -> Flat<'_> {
        let turns = self.sweep(!self.corrections.is_empty());
        Flat {
            corrected: self.corrections.take(&turns),
            segments: &self.segments,
        }
    }

    /// The segments of the last call of [`Self::flatten`], to be kept.
    pub fn take_segments(&mut self) -> Vec<Segment> {
        self.segments.shrink_to_fit();
        std::mem::take(&mut self.segments)
    }

    /// Turns the regions into segments.
    fn sweep(&mut self, wants_turns: bool) -> Vec<Turn> {
        self.add_up_repeats();
        self.segments.clear();
        self.turns = wants_turns.then(Vec::new);
        for index in 0..self.regions.len() {
            self.close_until(self.regions[index].start);
            self.open(index);
        }
        self.close_until(Place::END_OF_FILE);
        self.regions.clear();
        self.turns.take().unwrap_or_default()
    }

    /// Sorts the regions, outer before inner, and leaves one for each extent.
    fn add_up_repeats(&mut self) {
        let in_macros = std::mem::take(&mut self.in_macros).into_iter();
        self.regions
            .extend(in_macros.map(|((start, end, kind), count)| Counted {
                start,
                end,
                count,
                kind,
                is_uncertain: false,
            }));
        // This sort makes use of the long runs that are in order already.
        (self.regions).sort_by_key(|region| (region.start, Reverse(region.end), region.kind));
        self.regions.dedup_by(|repeat, first| {
            let is_repeat = (repeat.start, repeat.end) == (first.start, first.end);
            // A statement that is just a macro has a region of each kind, for the same executions.
            if is_repeat && repeat.kind == first.kind {
                first.count = first.count.saturating_add(repeat.count);
                first.is_uncertain |= repeat.is_uncertain;
            }
            is_repeat
        });
    }

    fn open(&mut self, index: usize) {
        let region = self.regions[index];
        let next_start = self.regions.get(index + 1).map(|next| next.start);
        let is_entry = region.kind != RegionKind::Gap;
        if region.start != region.end {
            if next_start != Some(region.start) {
                self.emit(region.start, index, is_entry);
            }
            self.by_end.push(Reverse((region.end, index)));
            self.by_start.push(index);
            return;
        }
        // An empty region marks its place, with the count of what surrounds it.
        let outer = self.by_start.last().copied();
        if next_start.is_some() && region.kind != RegionKind::Skipped {
            self.emit(region.start, outer.unwrap_or(index), is_entry);
        } else {
            self.emit_no_code(region.start, is_entry);
            if let Some(outer) = outer {
                self.emit(region.start, outer, false);
            }
        }
    }

    /// Closes the regions that end by `limit`, where the next one begins.
    fn close_until(&mut self, limit: Place) {
        let Some((mut end, _)) = self.pop_ending(limit) else {
            return;
        };
        // Between two such ends, llvm-cov takes the count of the region that is next to end.
        while let Some((next_end, region)) = self.pop_ending(limit) {
            self.emit(end, region, false);
            end = next_end;
        }
        while (self.by_start.pop_if(|top| self.regions[*top].end <= limit)).is_some() {}
        if end != limit {
            match self.by_start.last() {
                Some(&outer) => self.emit(end, outer, false),
                None => self.emit_no_code(end, false),
            }
        }
    }

    /// Takes all the regions with the earliest end, if that is by `limit`. Returns the innermost.
    fn pop_ending(&mut self, limit: Place) -> Option<(Place, usize)> {
        let end = self.by_end.peek().filter(|top| top.0.0 <= limit)?.0.0;
        let mut innermost = None;
        while self.by_end.peek().is_some_and(|top| top.0.0 == end) {
            innermost = self.by_end.pop();
        }
        innermost.map(|Reverse(ending)| ending)
    }

    /// Begins a segment with a region's count, unless that would change nothing.
    fn emit(&mut self, start: Place, region: usize, is_region_entry: bool) {
        let region = self.regions[region];
        self.note_turn(start, Some(region), is_region_entry);
        let count = (region.kind != RegionKind::Skipped).then_some(region.count);
        let goes_on = |last: &Segment| {
            (last.count, last.is_uncertain) == (count, region.is_uncertain) && !last.is_region_entry
        };
        if is_region_entry || !self.segments.last().is_some_and(goes_on) {
            self.segments.push(Segment {
                start: start.position(),
                count,
                is_region_entry,
                is_gap: region.kind == RegionKind::Gap,
                is_uncertain: region.is_uncertain,
            });
        }
    }

    fn note_turn(&mut self, start: Place, region: Option<Counted>, is_entry: bool) {
        if let Some(turns) = &mut self.turns {
            let line = start.position().line;
            turns.push(Turn {
                line,
                region,
                is_entry,
            });
        }
    }

    fn emit_no_code(&mut self, start: Place, is_region_entry: bool) {
        self.note_turn(start, None, is_region_entry);
        self.segments.push(Segment {
            start: start.position(),
            count: None,
            is_region_entry,
            is_gap: false,
            is_uncertain: false,
        });
    }
}

fn regions_of<'a>(counts: &'a Evaluated, file: u32) -> impl Iterator<Item = Counted> + 'a {
    let regions = &counts.body.regions[counts.body.files[file as usize].regions()];
    regions.iter().map(|region| Counted {
        start: Place::of(region.start),
        end: Place::of(region.end),
        count: counts.count(region.count),
        kind: region.kind,
        is_uncertain: counts.is_uncertain(),
    })
}
