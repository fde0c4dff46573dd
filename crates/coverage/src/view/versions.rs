//! Adds up the views of several versions of one file.
//!
//! Their regions cannot be flattened together: an inner region that only one version has would hide
//! the others' counts.

use itertools::{EitherOrBoth, Itertools};

use crate::{Line, Segment};

pub fn add_lines(a: Vec<Line>, b: Vec<Line>) -> Vec<Line> {
    let sum = |a: Line, b: Line| Line {
        count: a.count.saturating_add(b.count),
        ..a
    };
    let pairs = a
        .into_iter()
        .merge_join_by(b, |a, b| a.number.cmp(&b.number));
    pairs.map(|pair| pair.reduce(sum)).collect()
}

pub fn add_segments(a: Vec<Segment>, b: Vec<Segment>) -> Vec<Segment> {
    let mut current = [None; 2];
    let sum = |pair: EitherOrBoth<Segment>| {
        let (a, b) = pair.clone().left_and_right();
        current = [a.or(current[0]), b.or(current[1])];
        let counted = || current.iter().flatten().filter(|it| it.count.is_some());
        Segment {
            start: pair.into_left().start,
            count: counted()
                .filter_map(|it| it.count)
                .reduce(u64::saturating_add),
            is_region_entry: [a, b].iter().flatten().any(|it| it.is_region_entry),
            is_gap: counted().next().is_some() && counted().all(|it| it.is_gap),
            is_uncertain: counted().any(|it| it.is_uncertain),
        }
    };
    let pairs = a.into_iter().merge_join_by(b, |a, b| a.start.cmp(&b.start));
    pairs.map(sum).collect()
}
