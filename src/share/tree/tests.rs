use fastrand::Rng;

use super::super::program::{self, Credit};
use super::*;

fn edge(from: usize, to: usize, cost: u64, is_wanted: bool) -> Edge {
    let (ends, cost) = ([from, to], Some(cost));
    Edge {
        ends,
        cost,
        is_wanted,
    }
}

/// What the runtime would credit to each edge, had they run `counts` times.
fn recover(plan: &Plan, counts: &[u64]) -> Vec<u64> {
    let mut bytes = Vec::new();
    for &step in &plan.steps {
        let operation = match step {
            Step::Run(operation) => operation,
            Step::Credit(index) => Operation::Credit(Credit {
                array: 0,
                index,
                times: 3,
            }),
        };
        operation.encode(|number| drop(leb128::write::unsigned(&mut bytes, number as u64)));
    }
    let mut credited = vec![0; counts.len()];
    let group = |group: usize| counts[plan.counted[group]];
    program::run(&bytes, group, |credit, amount| {
        credited[credit.index] += amount / 3
    });
    credited
}

/// A network made of random walks from OUTSIDE back to it, and how often each edge was taken.
fn random_network(rng: &mut Rng, nodes: usize) -> (Vec<Edge>, Vec<u64>) {
    let mut counts = indexmap::IndexMap::<_, u64>::new();
    for _ in 0..rng.usize(1..nodes + 2) {
        let (runs, mut from) = (rng.u64(0..1000), OUTSIDE);
        for left in (0..rng.usize(1..12)).rev() {
            let to = if left == 0 {
                OUTSIDE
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
        let plan = plan(nodes, &edges);
        assert!(
            plan.counted
                .iter()
                .all(|&index| edges[index].cost.is_some()),
            "seed {seed}"
        );
        let wanted = edges
            .iter()
            .zip(&counts)
            .map(|(edge, &count)| count * u64::from(edge.is_wanted));
        assert_eq!(
            recover(&plan, &counts),
            wanted.collect::<Vec<_>>(),
            "seed {seed}"
        );
        moved += usize::from(plan.counted.iter().any(|&index| !edges[index].is_wanted));
    }
    assert!(moved > 100, "only {moved} plans moved a counter");
}

#[test]
fn a_long_chain_needs_one_counter_and_a_short_stack() {
    let nodes = 100_000;
    let edges: Vec<_> = (0..nodes)
        .map(|from| edge(from, (from + 1) % nodes, 1, true))
        .collect();
    let plan = plan(nodes, &edges);
    assert_eq!(plan.counted.len(), 1);
    assert_eq!(recover(&plan, &vec![7; nodes]), vec![7; nodes]);
}

#[test]
fn a_cold_exit_is_counted_in_place_of_the_hot_path() {
    let edges = [
        edge(0, 1, 1000, true),
        edge(1, 0, 1, false),
        edge(1, 0, 999, true),
    ];
    assert_eq!(plan(2, &edges).counted, [1, 2]);
}

#[test]
fn a_thread_caught_between_two_counters_gives_no_wrapped_count() {
    let edges = [
        edge(0, 1, 5, true),
        edge(1, 0, 1, true),
        edge(1, 0, 9, true),
    ];
    assert_eq!(recover(&plan(2, &edges), &[4, 5, 0]), [4, 5, 0]);
}
