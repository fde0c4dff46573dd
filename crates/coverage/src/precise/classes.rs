//! Tells which pieces and regions run equally often whenever every call returns.
//!
//! It makes up counts for the branches, at random but for the rule that what enters a piece also leaves it.
//! The mapping's expressions hold for any such counts. So a region gets the same number as the pieces that
//! it stands for, and almost surely as no others. That number is their *class*. Code from which the function
//! cannot return, and handlers of exceptions, have the class 0.

use crate::decode::Table;

pub(super) struct Classes {
    pub of_piece: Vec<i64>,
    /// From, to, and the class.
    pub branches: Vec<(usize, usize, i64)>,
}

impl Classes {
    pub fn of(table: &Table) -> Self {
        let outside = table.pieces.len();
        let mut edges = vec![(outside, 0, 0_i64)];
        for (from, piece) in table.pieces.iter().enumerate() {
            let successors = table
                .successors(from)
                .chain(piece.returns.then_some(outside));
            edges.extend(successors.map(|to| (from, to, 0)));
        }
        let tree = spanning_forest(outside + 1, &edges);
        let mut is_in_tree = vec![false; edges.len()];
        tree.iter().for_each(|&(_, edge)| is_in_tree[edge] = true);

        // What has entered each node, less what has left it.
        let mut surplus = vec![0_i64; outside + 1];
        let mut set = |surplus: &mut [i64], edge: usize, count: i64| {
            let (from, to, class) = &mut edges[edge];
            *class = count;
            surplus[*from] = surplus[*from].wrapping_sub(count);
            surplus[*to] = surplus[*to].wrapping_add(count);
        };
        for edge in (0..is_in_tree.len()).filter(|&it| !is_in_tree[it]) {
            set(&mut surplus, edge, arbitrary_count(edge));
        }
        // The edge towards the root makes up each node's difference, from the leaves on.
        for &(Link { node, is_outgoing }, edge) in tree.iter().rev() {
            let count = surplus[node];
            set(
                &mut surplus,
                edge,
                if is_outgoing {
                    count
                } else {
                    count.wrapping_neg()
                },
            );
        }

        let mut of_piece = vec![0_i64; outside + 1];
        for &(_, to, class) in &edges {
            of_piece[to] = of_piece[to].wrapping_add(class);
        }
        of_piece.pop();
        edges.retain(|&(from, to, _)| from != outside && to != outside);
        Self {
            of_piece,
            branches: edges,
        }
    }
}

pub(super) fn arbitrary_count(seed: usize) -> i64 {
    xxhash_rust::xxh3::xxh3_64(&seed.to_le_bytes()) as i64
}

/// One end of an edge.
#[derive(Clone, Copy)]
struct Link {
    node: usize,
    is_outgoing: bool,
}

/// Each node but the roots, after its parent, with the edge between the two. Directions do not matter.
fn spanning_forest(nodes: usize, edges: &[(usize, usize, i64)]) -> Vec<(Link, usize)> {
    let mut neighbours = vec![Vec::new(); nodes];
    for (edge, &(from, to, _)) in edges.iter().enumerate() {
        for (here, node, is_outgoing) in [(from, to, false), (to, from, true)] {
            neighbours[here].push((Link { node, is_outgoing }, edge));
        }
    }
    let (mut forest, mut is_reached) = (Vec::new(), vec![false; nodes]);
    for root in 0..nodes {
        let mut pending =
            Vec::from_iter((!std::mem::replace(&mut is_reached[root], true)).then_some(root));
        while let Some(parent) = pending.pop() {
            for &(link, edge) in &neighbours[parent] {
                if !std::mem::replace(&mut is_reached[link.node], true) {
                    forest.push((link, edge));
                    pending.push(link.node);
                }
            }
        }
    }
    forest
}
