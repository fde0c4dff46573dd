//! Puts the true counts of functions that were left abruptly into their files' lines.
//!
//! Regions stay as they are, so that instantiations still add up. But where a line takes its count from a
//! region of such a function, that region's share is corrected for that line alone.

use std::collections::BTreeSet;

use foldhash::HashMap;

use super::segments::{Counted, Extent};
use crate::Line;
use crate::decode::RegionKind;

/// A place from which a region is the innermost, or none is. Unlike segments, no two are joined.
#[derive(Clone, Copy)]
pub(super) struct Turn {
    pub line: u32,
    pub region: Option<Counted>,
    pub is_entry: bool,
}

#[derive(Default)]
pub(super) struct Corrections {
    /// What a region has on a line, over its count.
    differences: HashMap<(u32, Extent), i64>,
    lines: BTreeSet<u32>,
}

impl Corrections {
    pub fn is_empty(&self) -> bool {
        self.lines.is_empty()
    }

    /// `turns` are those of one function's regions alone, and `count` gives a region's true count on a line.
    pub fn add(&mut self, turns: &[Turn], count: impl Fn(&Counted, u32) -> u64) {
        let (Some(first), Some(last)) = (turns.first(), turns.last()) else {
            return;
        };
        for line in first.line..=last.line {
            let mut regions = Vec::from_iter(deciding(turns, line));
            regions.sort_by_key(|it| it.extent());
            regions.dedup_by_key(|it| it.extent());
            for region in regions {
                let difference = count(&region, line).wrapping_sub(region.count) as i64;
                if difference != 0 {
                    let sum = self.differences.entry((line, region.extent())).or_default();
                    *sum = sum.wrapping_add(difference);
                    self.lines.insert(line);
                }
            }
        }
    }

    /// The lines that differ, in order, by the turns of all functions together. None are left afterwards.
    pub fn take(&mut self, turns: &[Turn]) -> Vec<Line> {
        let Self { differences, lines } = std::mem::take(self);
        let line = |number: u32| {
            let count = |region: Counted| {
                let difference = differences.get(&(number, region.extent()));
                region
                    .count
                    .saturating_add_signed(difference.copied().unwrap_or(0))
            };
            let count = deciding(turns, number).map(count).max().unwrap_or(0);
            Line { number, count }
        };
        lines.into_iter().map(line).collect()
    }
}

/// The regions of which a line has the highest count: the one that reaches into it, and those that begin on it.
fn deciding(turns: &[Turn], line: u32) -> impl Iterator<Item = Counted> {
    let (before, rest) = turns.split_at(turns.partition_point(|turn| turn.line < line));
    let entries = rest
        .iter()
        .take_while(move |turn| turn.line == line)
        .filter(|turn| turn.is_entry);
    let entered = entries
        .filter_map(|turn| turn.region)
        .filter(|it| it.kind != RegionKind::Gap);
    let carried = before.last().and_then(|turn| turn.region);
    carried
        .into_iter()
        .chain(entered)
        .filter(|it| it.kind != RegionKind::Skipped)
}
