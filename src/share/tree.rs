//! Chooses the edges to count, and derives the others.
//!
//! Where flow is conserved, the edges outside a spanning tree fix those in it: a tree edge carries
//! whatever the others bring into the subtree below it. The tree takes the costliest edges, and of
//! the rest only those are counted that some wanted edge depends on.

use std::cmp::Reverse;

use petgraph::unionfind::UnionFind;

use super::program::Operation;

/// The node where flow enters and leaves the function, and the tree's root.
pub const OUTSIDE: usize = 0;

pub struct Edge {
    /// From, and to.
    pub ends: [usize; 2],
    /// The estimated cost of counting it. `None` if it cannot be counted; a wanted edge can.
    pub cost: Option<u64>,
    pub is_wanted: bool,
}

#[derive(Clone, Copy)]
pub enum Step {
    Run(Operation),
    /// The top of the stack is now this edge's count.
    Credit(usize),
}

pub struct Plan {
    /// The edge that each group counter counts.
    pub counted: Vec<usize>,
    pub steps: Vec<Step>,
}

pub fn plan(nodes: usize, edges: &[Edge]) -> Plan {
    // Counting only wanted edges never adds work. Counting any edge often saves some but may add
    // some, so each part of the function takes whichever looks better.
    let cautious = Tree::new(nodes, edges, |_| false);
    let bold = Tree::new(nodes, edges, |_| true);
    let parts = parts(nodes, edges);
    let mut gains = vec![0_i128; nodes];
    for (index, edge) in edges.iter().enumerate() {
        let cost =
            |tree: &Tree| i128::from(edge.cost.filter(|_| tree.counts(index, edge)).unwrap_or(0));
        // Estimates err, so moving counters must save a tenth.
        gains[parts[index]] += 9 * cost(&cautious) - 10 * cost(&bold);
    }
    Tree::new(nodes, edges, |index| gains[parts[index]] > 0).into_plan(edges)
}

/// For each edge, a node that names its part. Parts meet only at `OUTSIDE`, so are independent.
fn parts(nodes: usize, edges: &[Edge]) -> Vec<usize> {
    let mut connected = UnionFind::new(nodes);
    for Edge { ends, .. } in edges.iter().filter(|edge| !edge.ends.contains(&OUTSIDE)) {
        connected.union(ends[0], ends[1]);
    }
    let part = |Edge { ends, .. }: &Edge| connected.find_mut(ends[0].max(ends[1]));
    edges.iter().map(part).collect()
}

/// A spanning tree whose unwanted edges are contracted, leaving *clusters* of nodes.
struct Tree {
    has_edge: Vec<bool>,
    cluster: Vec<usize>,
}

impl Tree {
    fn new(nodes: usize, edges: &[Edge], may_count_unwanted: impl Fn(usize) -> bool) -> Self {
        let mut order: Vec<_> = (0..edges.len()).collect();
        order.sort_by_cached_key(|&index| {
            let edge = &edges[index];
            let cost = edge
                .cost
                .filter(|_| edge.is_wanted || may_count_unwanted(index));
            (
                cost.is_some(),
                Reverse(cost),
                edge.is_wanted,
                Reverse(index),
            )
        });
        let (mut spanned, mut clusters) = (UnionFind::new(nodes), UnionFind::new(nodes));
        let mut has_edge = vec![false; edges.len()];
        for index in order {
            let [from, to] = edges[index].ends;
            has_edge[index] = spanned.union(from, to);
            if has_edge[index] && !edges[index].is_wanted {
                clusters.union(from, to);
            }
        }
        Self {
            has_edge,
            cluster: clusters.into_labeling(),
        }
    }

    fn clusters(&self, edge: &Edge) -> [usize; 2] {
        edge.ends.map(|node| self.cluster[node])
    }

    fn counts(&self, index: usize, edge: &Edge) -> bool {
        let [from, to] = self.clusters(edge);
        !self.has_edge[index] && (edge.is_wanted || from != to)
    }

    fn into_plan(self, edges: &[Edge]) -> Plan {
        let counted: Vec<_> = (0..edges.len())
            .filter(|&i| self.counts(i, &edges[i]))
            .collect();
        let mut steps = Vec::new();
        let mut inflows = vec![Vec::new(); self.cluster.len()];
        for (group, &index) in counted.iter().enumerate() {
            if edges[index].is_wanted {
                steps.extend([Operation::Push, Operation::Add(group)].map(Step::Run));
                steps.extend([Step::Credit(index), Step::Run(Operation::Merge)]);
            }
            let [from, to] = self.clusters(&edges[index]);
            if from != to {
                inflows[to].push(Step::Run(Operation::Add(group)));
                inflows[from].push(Step::Run(Operation::Subtract(group)));
            }
        }
        self.derive(edges, &inflows, &mut steps);
        Plan { counted, steps }
    }

    /// For each cluster, the edges to those below it. The largest subtree comes last.
    fn children(&self, edges: &[Edge]) -> Vec<Vec<Child>> {
        let mut children = vec![Vec::new(); self.cluster.len()];
        for (edge, details) in edges.iter().enumerate() {
            if self.has_edge[edge] && details.is_wanted {
                let [from, to] = self.clusters(details);
                children[from].push(Child {
                    edge,
                    cluster: to,
                    flows_down: true,
                });
                children[to].push(Child {
                    edge,
                    cluster: from,
                    flows_down: false,
                });
            }
        }
        let mut top_down = vec![self.cluster[OUTSIDE]];
        let mut next = 0;
        while let Some(&parent) = top_down.get(next) {
            next += 1;
            for child in children[parent].clone() {
                children[child.cluster].retain(|back| back.edge != child.edge);
                top_down.push(child.cluster);
            }
        }
        let mut sizes = vec![1; children.len()];
        for &parent in top_down.iter().rev() {
            children[parent].sort_by_key(|child| sizes[child.cluster]);
            sizes[parent] += children[parent]
                .iter()
                .map(|c| sizes[c.cluster])
                .sum::<usize>();
        }
        children
    }

    /// Sums each subtree's inflow, bottom-up. A cluster carries on with its largest subtree's sum,
    /// so the stack grows only for subtrees of at most half the size.
    fn derive(&self, edges: &[Edge], inflows: &[Vec<Step>], steps: &mut Vec<Step>) {
        enum Task {
            Enter(Child),
            Leave(Child),
            Run(Operation),
        }
        let apart = |&child: &Child| {
            [
                Task::Run(Operation::Merge),
                Task::Enter(child),
                Task::Run(Operation::Push),
            ]
        };
        let children = self.children(edges);
        let mut tasks: Vec<_> = children[self.cluster[OUTSIDE]]
            .iter()
            .flat_map(apart)
            .collect();
        while let Some(task) = tasks.pop() {
            match task {
                Task::Run(operation) => steps.push(Step::Run(operation)),
                Task::Enter(child) => {
                    tasks.push(Task::Leave(child));
                    if let Some((&largest, others)) = children[child.cluster].split_last() {
                        tasks.extend(others.iter().flat_map(apart));
                        tasks.push(Task::Enter(largest));
                    }
                }
                Task::Leave(child) => {
                    steps.extend(&inflows[child.cluster]);
                    let negate = child.flows_down.then_some(Step::Run(Operation::Negate));
                    steps.extend(
                        [negate, Some(Step::Credit(child.edge)), negate]
                            .into_iter()
                            .flatten(),
                    );
                }
            }
        }
    }
}

#[derive(Clone, Copy)]
struct Child {
    edge: usize,
    cluster: usize,
    /// Whether the edge points from the parent to this child.
    flows_down: bool,
}

#[cfg(test)]
mod tests;
