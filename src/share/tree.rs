//! Knuth's spanning-tree method: chooses the edges to count, and derives the others.
//!
//! Where flow is conserved, the edges outside a spanning tree fix those in it: a tree edge carries
//! whatever the others bring into the subtree below it. The tree takes the costliest edges, and of
//! the rest only those are counted that some wanted edge depends on.

mod paths;

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::mem;

use index_vec::{IndexVec, define_index_type, index_vec};
use instrlower_format::share::{GroupIndex, Operation};
use petgraph::unionfind::UnionFind;

pub use self::paths::Directions;

define_index_type! { pub struct Node = u32; }
define_index_type! { pub struct EdgeIndex = u32; }
define_index_type! {
    /// A set of nodes that the tree's unwanted edges join. There are no more of them than nodes.
    struct Cluster = u32;
}
define_index_type! {
    /// A set of edges that meets the others only at [`OUTSIDE`], and so is independent of them.
    struct Part = u32;
}

/// The node where flow enters and leaves the function, and the tree's root.
pub const OUTSIDE: Node = Node::from_raw_unchecked(0);

pub struct Edge {
    /// From, and to.
    pub ends: [Node; 2],
    /// The estimated cost of counting it. `None` if it cannot be counted; a wanted edge can.
    pub cost: Option<u64>,
    /// Whether some source counter needs its count.
    pub is_wanted: bool,
    /// What its source counters allow, whatever the shape of the network.
    pub directions: Directions,
}

type Edges = IndexVec<EdgeIndex, Edge>;

#[derive(Clone, Copy)]
pub enum Step {
    Run(Operation),
    /// The top of the stack is now this edge's count.
    Credit(EdgeIndex),
}

/// The edges to count, and the program that derives each wanted edge's count from theirs.
pub struct Derivation {
    /// In the order of their [`GroupIndex`].
    pub counted: Vec<EdgeIndex>,
    pub steps: Vec<Step>,
}

/// With `keeps_to_paths`, code that is interrupted anywhere yields the counts of a path; see [`paths`].
pub fn derive(nodes: usize, edges: &Edges, keeps_to_paths: bool) -> Derivation {
    // Counting only wanted edges never adds work. Counting any edge often saves some but may add
    // some, so each part of the function takes whichever looks better.
    let cautious = Tree::new(nodes, edges, keeps_to_paths, |_| false);
    let bold = Tree::new(nodes, edges, keeps_to_paths, |_| true);
    let parts = parts(nodes, edges);
    let mut gains: IndexVec<Part, i128> = index_vec![0; nodes];
    for (index, edge) in edges.iter_enumerated() {
        let cost = |tree: &Tree| i128::from(edge.cost.filter(|_| tree.counts(index)).unwrap_or(0));
        // Estimates err, so moving counters must save a tenth.
        gains[parts[index]] += 9 * cost(&cautious) - 10 * cost(&bold);
    }
    Tree::new(nodes, edges, keeps_to_paths, |index| {
        gains[parts[index]] > 0
    })
    .derivation()
}

fn parts(nodes: usize, edges: &Edges) -> IndexVec<EdgeIndex, Part> {
    let mut connected = UnionFind::new(nodes);
    for edge in edges.iter().filter(|edge| !edge.ends.contains(&OUTSIDE)) {
        let [from, to] = edge.ends.map(Node::raw);
        connected.union(from, to);
    }
    let part = |&Edge {
                    ends: [from, to], ..
                }| {
        let inside = if from == OUTSIDE { to } else { from };
        Part::from_raw(connected.find_mut(inside.raw()))
    };
    edges.iter().map(part).collect()
}

/// A spanning tree of costly edges, whose unwanted edges are contracted.
struct Tree<'a> {
    edges: &'a Edges,
    has_edge: IndexVec<EdgeIndex, bool>,
    cluster: IndexVec<Node, Cluster>,
}

impl<'a> Tree<'a> {
    /// Prim's algorithm, once the edges that must not be counted are contracted.
    fn new(
        nodes: usize,
        edges: &'a Edges,
        keeps_to_paths: bool,
        may_count_unwanted: impl Fn(EdgeIndex) -> bool,
    ) -> Self {
        let mut clusters = UnionFind::new(nodes);
        let mut has_edge = index_vec![false; edges.len()];
        for (index, edge) in edges.iter_enumerated() {
            if edge.cost.is_none() || !(edge.is_wanted || may_count_unwanted(index)) {
                has_edge[index] = true;
                clusters.union(edge.ends[0].raw(), edge.ends[1].raw());
            }
        }
        let cluster = label(clusters.clone());
        let on_paths = keeps_to_paths.then(|| paths::directions(edges, &cluster, &has_edge));

        // For each cluster, the edges by which another may hang from it, costliest first.
        let mut offers: IndexVec<Cluster, _> = index_vec![Vec::new(); nodes];
        for (index, edge) in edges
            .iter_enumerated()
            .filter(|&(index, _)| !has_edge[index])
        {
            let [from, to] = edge.ends.map(|node| cluster[node]);
            let on_path = on_paths.as_ref().map_or(Directions::BOTH, |all| all[index]);
            let rank = (edge.cost, Reverse(edge.is_wanted), index);
            if edge.directions.forward && on_path.forward {
                offers[to].push((rank, from));
            }
            if edge.directions.backward && on_path.backward {
                offers[from].push((rank, to));
            }
        }

        // A cluster that can hang from no other, as in an endless loop, becomes part of OUTSIDE. The
        // last ones are tried first, since earlier code can often hang from them.
        let mut is_spanned: IndexVec<Cluster, _> = index_vec![false; nodes];
        for root in [OUTSIDE].into_iter().chain(cluster.indices().rev()) {
            if mem::replace(&mut is_spanned[cluster[root]], true) {
                continue;
            }
            clusters.union(OUTSIDE.raw(), root.raw());
            let mut frontier = BinaryHeap::from(mem::take(&mut offers[cluster[root]]));
            while let Some(((.., index), child)) = frontier.pop() {
                if mem::replace(&mut is_spanned[child], true) {
                    continue;
                }
                has_edge[index] = true;
                if !edges[index].is_wanted {
                    let [from, to] = edges[index].ends.map(Node::raw);
                    clusters.union(from, to);
                }
                frontier.extend(mem::take(&mut offers[child]));
            }
        }
        Self {
            edges,
            has_edge,
            cluster: label(clusters),
        }
    }

    fn ends(&self, edge: EdgeIndex) -> [Cluster; 2] {
        self.edges[edge].ends.map(|node| self.cluster[node])
    }

    fn for_each_cluster<T: Clone>(&self, value: T) -> IndexVec<Cluster, T> {
        index_vec![value; self.cluster.len()]
    }

    fn counts(&self, edge: EdgeIndex) -> bool {
        let [from, to] = self.ends(edge);
        !self.has_edge[edge] && (self.edges[edge].is_wanted || from != to)
    }

    fn derivation(&self) -> Derivation {
        let counted: Vec<_> = self
            .edges
            .indices()
            .filter(|&edge| self.counts(edge))
            .collect();
        let mut steps = Vec::new();
        let mut inflows = self.for_each_cluster(Vec::new());
        for (group, &edge) in (0..).map(GroupIndex).zip(&counted) {
            if self.edges[edge].is_wanted {
                steps.extend([Operation::Push, Operation::Add(group)].map(Step::Run));
                steps.extend([Step::Credit(edge), Step::Run(Operation::Merge)]);
            }
            let [from, to] = self.ends(edge);
            if from != to {
                inflows[to].push(Step::Run(Operation::Add(group)));
                inflows[from].push(Step::Run(Operation::Subtract(group)));
            }
        }
        self.sum_subtrees(&inflows, &mut steps);
        Derivation { counted, steps }
    }

    /// For each cluster, the edges to those below it. The largest subtree comes last.
    fn children(&self) -> IndexVec<Cluster, Vec<Child>> {
        let mut children = self.for_each_cluster(Vec::new());
        for edge in self.edges.indices() {
            if self.has_edge[edge] && self.edges[edge].is_wanted {
                let [from, to] = self.ends(edge);
                let child = |cluster, flows_down| Child {
                    edge,
                    cluster,
                    flows_down,
                };
                children[from].push(child(to, true));
                children[to].push(child(from, false));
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
        let mut sizes = self.for_each_cluster(1);
        for &parent in top_down.iter().rev() {
            children[parent].sort_by_key(|child| sizes[child.cluster]);
            let below = children[parent].iter().map(|child| sizes[child.cluster]);
            sizes[parent] = 1 + below.sum::<usize>();
        }
        children
    }

    /// Sums each subtree's inflow, bottom-up. A cluster carries on with its largest subtree's sum,
    /// so the stack grows only for subtrees of at most half the size.
    fn sum_subtrees(&self, inflows: &IndexVec<Cluster, Vec<Step>>, steps: &mut Vec<Step>) {
        enum Task {
            Enter(Child),
            Leave(Child),
            Run(Operation),
        }
        // Tasks are taken from the end, so this pushes, sums the subtree and merges.
        let apart = |&child: &Child| {
            [
                Task::Run(Operation::Merge),
                Task::Enter(child),
                Task::Run(Operation::Push),
            ]
        };
        let children = self.children();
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
                    let (credit, negate) = (Step::Credit(child.edge), Step::Run(Operation::Negate));
                    if child.flows_down {
                        steps.extend([negate, credit, negate]);
                    } else {
                        steps.push(credit);
                    }
                }
            }
        }
    }
}

fn label(clusters: UnionFind<u32>) -> IndexVec<Node, Cluster> {
    let labels = clusters.into_labeling().into_iter();
    labels.map(Cluster::from_raw).collect()
}

#[derive(Clone, Copy)]
struct Child {
    edge: EdgeIndex,
    cluster: Cluster,
    /// Whether the edge points from the parent to this child.
    flows_down: bool,
}

#[cfg(test)]
mod tests;
