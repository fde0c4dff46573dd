//! Which way a tree edge may point, so that interrupted code still yields the counts of a real path.
//!
//! Code that is interrupted has entered a node and not left it. The derivation then moves it along
//! the tree to [`OUTSIDE`](super::OUTSIDE). Going *forward* over an edge credits what has yet to run,
//! and may run. Going *backward* takes back a run, so that edge must be the one by which it came.

use index_vec::{IndexVec, index_vec};

use super::{Cluster, EdgeIndex, Edges, Node};

/// A set of the nodes at which one cluster is entered.
type Entries = u128;

/// The directions in which the derivation may move interrupted code over an edge.
#[derive(Clone, Copy)]
pub struct Directions {
    pub forward: bool,
    pub backward: bool,
}

impl Directions {
    pub const BOTH: Self = Self {
        forward: true,
        backward: true,
    };
}

/// For each edge between clusters, the directions that keep to a path. The edges that are
/// `contracted` lie within clusters and credit nothing, so code may be anywhere in its cluster.
pub fn directions(
    edges: &Edges,
    cluster: &IndexVec<Node, Cluster>,
    contracted: &IndexVec<EdgeIndex, bool>,
) -> IndexVec<EdgeIndex, Directions> {
    let nodes = cluster.len();
    let mut successors: IndexVec<Node, Vec<Node>> = index_vec![Vec::new(); nodes];
    let mut edges_into: IndexVec<Cluster, usize> = index_vec![0; nodes];
    let mut entries: IndexVec<Cluster, u32> = index_vec![0; nodes];
    let mut reached_from: IndexVec<Node, Entries> = index_vec![0; nodes];
    let mut pending = Vec::new();
    for (index, edge) in edges.iter_enumerated() {
        let [from, to] = edge.ends;
        if contracted[index] {
            successors[from].push(to);
            continue;
        }
        edges_into[cluster[to]] += 1;
        if reached_from[to] == 0 {
            // An entry for which there is no bit is taken to reach nothing.
            reached_from[to] = Entries::checked_shl(1, entries[cluster[to]]).unwrap_or(0);
            entries[cluster[to]] += 1;
            pending.push(to);
        }
    }
    while let Some(from) = pending.pop() {
        for &to in &successors[from] {
            if reached_from[from] & !reached_from[to] != 0 {
                reached_from[to] |= reached_from[from];
                pending.push(to);
            }
        }
    }
    let directions = edges.iter().map(|edge| {
        let [from, to] = edge.ends;
        Directions {
            forward: reached_from[from].count_ones() == entries[cluster[from]],
            backward: edges_into[cluster[to]] == 1,
        }
    });
    directions.collect()
}
