//! Gives each line one count.

use std::ops::Range;

use super::segments::Flat;
use crate::{Line, Segment, Tally};

pub(super) fn lines(flat: Flat) -> Vec<Line> {
    let mut lines = Vec::new();
    for_each_run(flat, |numbers, count| {
        lines.extend(numbers.map(|number| Line { number, count }));
    });
    lines.shrink_to_fit();
    lines
}

pub(super) fn tally(flat: Flat) -> Tally {
    let mut tally = Tally::default();
    for_each_run(flat, |numbers, count| {
        tally.record(numbers.len() as u64, count);
    });
    tally
}

/// Visits the lines that have code, in runs that have one count.
pub(super) fn for_each_run(flat: Flat, mut visit: impl FnMut(Range<u32>, u64)) {
    let mut corrected = flat.corrected.into_iter().peekable();
    for_each_mapped_run(flat.segments, |Range { mut start, end }, count| {
        while let Some(line) = corrected.next_if(|line| line.number < end) {
            if line.number >= start {
                visit(start..line.number, count);
                start = line.number + 1;
                visit(line.number..start, line.count);
            }
        }
        visit(start..end, count);
    });
}

fn for_each_mapped_run(segments: &[Segment], mut visit: impl FnMut(Range<u32>, u64)) {
    // The count that earlier lines leave in force, and the first line that it applies to.
    let (mut carried, mut from) = (None, 0);
    for on_line in segments.chunk_by(|a, b| a.start.line == b.start.line) {
        let number = on_line[0].start.line;
        if let Some(count) = carried {
            visit(from..number, count);
        }
        if let Some(count) = count_of_line(carried, on_line) {
            visit(number..number + 1, count);
        }
        (carried, from) = (on_line[on_line.len() - 1].count, number + 1);
    }
}

/// The highest count among the region that reaches into a line and those that begin on it.
fn count_of_line(carried: Option<u64>, on_line: &[Segment]) -> Option<u64> {
    let (mut has_entry, mut highest) = (false, carried.unwrap_or(0));
    for segment in on_line.iter().filter(|segment| segment.is_region_entry) {
        if let Some(count) = segment.count {
            has_entry = true;
            if !segment.is_gap {
                highest = highest.max(count);
            }
        }
    }
    let begins_skipped = on_line[0].is_region_entry && on_line[0].count.is_none();
    (has_entry || carried.is_some() && !begins_skipped).then_some(highest)
}
