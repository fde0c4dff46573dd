use std::collections::HashSet;

use fastrand::Rng;
use instrlower_format::share::{self, ArrayIndex, Credit};

use super::*;

fn edge(from: usize, to: usize, cost: u64, is_wanted: bool) -> Edge {
    let (ends, cost) = ([from, to].map(Node::new), Some(cost));
    Edge {
        ends,
        cost,
        is_wanted,
        directions: Directions::BOTH,
    }
}

/// What the runtime would credit to each edge, had they run `counts` times.
fn recover(derivation: &Derivation, counts: &[u64]) -> Vec<u64> {
    let mut bytes = Vec::new();
    for &step in &derivation.steps {
        let operation = match step {
            Step::Run(operation) => operation,
            Step::Credit(index) => Operation::Credit(Credit {
                array: ArrayIndex(0),
                index: index.index(),
                times: 3,
            }),
        };
        operation.encode(&mut bytes);
    }
    let mut credited = vec![0; counts.len()];
    let group = |group: GroupIndex| Ok(counts[derivation.counted[group.0].index()]);
    let credit = |credit: Credit, amount| {
        credited[credit.index] += amount / 3;
        Ok(())
    };
    share::run(&bytes, group, credit).unwrap();
    credited
}

/// A network made of random walks from OUTSIDE back to it, and how often each edge was taken.
fn random_network(rng: &mut Rng, nodes: usize) -> (Edges, Vec<u64>) {
    let mut counts = indexmap::IndexMap::<_, u64>::new();
    for _ in 0..rng.usize(1..nodes + 2) {
        let (runs, mut from) = (rng.u64(0..1000), OUTSIDE.index());
        for left in (0..rng.usize(1..12)).rev() {
            let to = if left == 0 {
                OUTSIDE.index()
            } else {
                (from + rng.usize(0..4)) % nodes
            };
            *counts.entry((from, to)).or_default() += runs;
            from = to;
        }
    }
    let describe = |&(from, to): &(usize, usize)| {
        let mut edge = edge(from, to, rng.u64(0..20), rng.bool());
        edge.cost = edge.cost.filter(|_| edge.is_wanted || rng.bool());
        edge
    };
    (
        counts.keys().map(describe).collect(),
        counts.into_values().collect(),
    )
}

#[test]
fn every_wanted_edge_is_recovered_from_edges_that_can_be_counted() {
    let mut moved = 0;
    for seed in 0..3000 {
        let mut rng = Rng::with_seed(seed);
        let nodes = rng.usize(1..40);
        let (edges, counts) = random_network(&mut rng, nodes);
        let derivation = derive(nodes, &edges, rng.bool());
        assert!(
            derivation
                .counted
                .iter()
                .all(|&index| edges[index].cost.is_some()),
            "seed {seed}"
        );
        let wanted = edges
            .iter()
            .zip(&counts)
            .map(|(edge, &count)| count * u64::from(edge.is_wanted));
        assert_eq!(
            recover(&derivation, &counts),
            wanted.collect::<Vec<_>>(),
            "seed {seed}"
        );
        moved += usize::from(
            derivation
                .counted
                .iter()
                .any(|&index| !edges[index].is_wanted),
        );
    }
    assert!(moved > 100, "only {moved} derivations moved a counter");
}

/// Whether the counts could come from one walk from OUTSIDE that takes unwanted edges at will.
fn is_a_walk(edges: &Edges, counts: Vec<u64>) -> bool {
    let mut seen = HashSet::new();
    let mut pending = vec![(OUTSIDE, counts)];
    while let Some((node, left)) = pending.pop() {
        if left.iter().all(|&count| count == 0) {
            return true;
        }
        if !seen.insert((node, left.clone())) {
            continue;
        }
        for (index, edge) in edges.iter().enumerate() {
            let mut left = left.clone();
            if edge.ends[0] == node && left[index] >= u64::from(edge.is_wanted) {
                left[index] -= u64::from(edge.is_wanted);
                pending.push((edge.ends[1], left));
            }
        }
    }
    false
}

#[test]
fn code_that_is_interrupted_anywhere_yields_the_counts_of_a_walk() {
    let mut strays_otherwise = 0;
    for seed in 0..3000 {
        let mut rng = Rng::with_seed(seed);
        let nodes = rng.usize(2..12);
        let (edges, _) = random_network(&mut rng, nodes);
        let (careful, careless) = (derive(nodes, &edges, true), derive(nodes, &edges, false));
        let (mut node, mut counts) = (OUTSIDE, vec![0; edges.len()]);
        for _ in 0..6 {
            let ways_on: Vec<_> = (0..edges.len())
                .filter(|&e| edges[e].ends[0] == node)
                .collect();
            let taken = rng.choice(ways_on).unwrap();
            counts[taken] += 1;
            node = edges[taken].ends[1];
            assert!(is_a_walk(&edges, recover(&careful, &counts)), "seed {seed}");
            strays_otherwise += usize::from(!is_a_walk(&edges, recover(&careless, &counts)));
            if node == OUTSIDE {
                break;
            }
        }
    }
    assert!(strays_otherwise > 100, "only {strays_otherwise} strays");
}

#[test]
fn a_long_chain_needs_one_counter_and_a_short_stack() {
    let nodes = 100_000;
    let edges: Edges = (0..nodes)
        .map(|from| edge(from, (from + 1) % nodes, 1, true))
        .collect();
    let derivation = derive(nodes, &edges, true);
    assert_eq!(derivation.counted.len(), 1);
    assert_eq!(recover(&derivation, &vec![7; nodes]), vec![7; nodes]);
}

#[test]
fn a_cold_exit_is_counted_in_place_of_the_hot_path() {
    let edges = index_vec![
        edge(0, 1, 1000, true),
        edge(1, 0, 1, false),
        edge(1, 0, 999, true),
    ];
    assert_eq!(derive(2, &edges, true).counted, [1, 2]);
}

#[test]
fn a_thread_caught_between_two_counters_gives_no_wrapped_count() {
    let edges = index_vec![
        edge(0, 1, 5, true),
        edge(1, 0, 1, true),
        edge(1, 0, 9, true),
    ];
    assert_eq!(recover(&derive(2, &edges, true), &[4, 5, 0]), [4, 5, 0]);
}
