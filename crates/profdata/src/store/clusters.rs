//! Finds the owners of a position: the function records of a counter, or the tables of a group counter.
//!
//! Owners may overlap, as the records of a weak function do. Those that do form one *cluster*, so
//! that a position is in at most one, and a search takes logarithmic time.

use std::ops::Range;

use crate::profile::Span;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct ClusterIndex(usize);

pub(super) struct Clusters {
    /// Each cluster's positions, ascending, and its part of `owners`.
    clusters: Vec<(Range<u64>, Span)>,
    owners: Vec<u32>,
}

impl Clusters {
    /// From each owner's positions. Owners are numbered from 0.
    pub fn new(ranges: impl Iterator<Item = Range<u64>>) -> Self {
        let mut sorted: Vec<_> = (ranges.zip(0..))
            .filter(|(range, _)| !range.is_empty())
            .collect();
        sorted.sort_by_key(|(range, _)| range.start);
        let owners = sorted.iter().map(|&(_, owner)| owner).collect();
        let mut clusters: Vec<(Range<u64>, Span)> = Vec::new();
        for (index, (range, _)) in sorted.into_iter().enumerate() {
            match clusters.last_mut() {
                Some((positions, owners)) if range.start < positions.end => {
                    positions.end = positions.end.max(range.end);
                    owners.len += 1;
                }
                _ => clusters.push((range, Span::between(index, index + 1))),
            }
        }
        Self { clusters, owners }
    }

    pub fn find(&self, position: u64) -> Option<ClusterIndex> {
        let index = (self.clusters).partition_point(|(positions, _)| positions.end <= position);
        let (positions, _) = self.clusters.get(index)?;
        positions.contains(&position).then_some(ClusterIndex(index))
    }

    pub fn positions(&self, cluster: ClusterIndex) -> &Range<u64> {
        &self.clusters[cluster.0].0
    }

    pub fn owners(&self, cluster: ClusterIndex) -> &[u32] {
        &self.owners[self.clusters[cluster.0].1.range()]
    }

    /// The clusters that have any of these positions, ascending.
    pub fn find_all(&self, positions: impl IntoIterator<Item = u64>) -> Vec<ClusterIndex> {
        let mut found: Vec<ClusterIndex> = Vec::new();
        for position in positions {
            // Neighbours mostly come together, and need no search.
            if !(found.last()).is_some_and(|&last| self.positions(last).contains(&position)) {
                found.extend(self.find(position));
            }
        }
        found.sort_unstable();
        found.dedup();
        found
    }

    /// The owners in those clusters.
    pub fn owners_of(&self, positions: impl IntoIterator<Item = u64>) -> impl Iterator<Item = u32> {
        let clusters = self.find_all(positions).into_iter();
        clusters.flat_map(|cluster| self.owners(cluster)).copied()
    }
}
