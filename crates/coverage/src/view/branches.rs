//! Lists a file's branches as llvm-cov's lcov export does.
//!
//! A branch is known by a path: where it begins, or for one in a macro, where each of the macros
//! around it is used. Branches with one path are added up. That joins a template's instantiations,
//! and also the conditions that are directly in one use of a macro.

use foldhash::{HashMap, HashSet};

use crate::decode::{Body, BranchRegion, RegionKind, Term};
use crate::evaluate::Evaluated;
use crate::{Branch, Position};

type Outcomes = [Option<u64>; 2];

/// Stands for the empty path.
const ROOT: u32 = u32::MAX;

/// The paths, as a trie.
#[derive(Default)]
pub(super) struct BranchTree {
    /// The node that a parent and a position lead to.
    edges: HashMap<(u32, Position), u32>,
    /// By node.
    outcomes: Vec<Outcomes>,
    uncertain: HashSet<u32>,
}

impl BranchTree {
    /// Adds the branches in one of a function's virtual files, and if that is the function's own
    /// file, those in the macros that it uses.
    pub fn add(&mut self, counts: &Evaluated, file: u32) {
        let body = counts.body;
        for branch in branches_in(body, file) {
            let node = self.child(ROOT, branch.start);
            self.count(node, branch, counts);
        }
        if file != 0 || body.files[0].branches().len() == body.branches.len() {
            return;
        }
        let mut pending = vec![(ROOT, 0)];
        while let Some((node, file)) = pending.pop() {
            for (start, inner) in expansions_in(body, file) {
                let branches = branches_in(body, inner);
                if branches.is_empty() && expansions_in(body, inner).next().is_none() {
                    continue;
                }
                let child = self.child(node, start);
                for branch in branches {
                    self.count(child, branch, counts);
                }
                pending.push((child, inner));
            }
        }
    }

    fn child(&mut self, parent: u32, start: Position) -> u32 {
        *self.edges.entry((parent, start)).or_insert_with(|| {
            self.outcomes.push([None; 2]);
            self.outcomes.len() as u32 - 1
        })
    }

    fn count(&mut self, node: u32, branch: &BranchRegion, counts: &Evaluated) {
        self.uncertain.extend(counts.is_uncertain().then_some(node));
        for (sum, term) in self.outcomes[node as usize].iter_mut().zip(branch.counts) {
            if term != Term::Zero {
                *sum = Some(sum.unwrap_or(0).saturating_add(counts.count(term)));
            }
        }
    }

    /// In the order of their paths.
    pub fn into_branches(self) -> Vec<Branch> {
        let mut edges: Vec<_> = self.edges.into_iter().collect();
        edges.sort_unstable_by_key(|&(edge, _)| edge);
        let mut children = vec![0..0; self.outcomes.len()];
        let (mut top_level, mut end) = (0..0, 0);
        for siblings in edges.chunk_by(|a, b| a.0.0 == b.0.0) {
            let range = end..end + siblings.len();
            end = range.end;
            match siblings[0].0.0 {
                ROOT => top_level = range,
                parent => children[parent as usize] = range,
            }
        }

        let (mut branches, mut pending) = (Vec::new(), Vec::new());
        for &((_, start), top) in &edges[top_level] {
            pending.push(top as usize);
            while let Some(node) = pending.pop() {
                let [true_count, false_count] = self.outcomes[node];
                if true_count.is_some() || false_count.is_some() {
                    branches.push(Branch {
                        start,
                        true_count,
                        false_count,
                        is_uncertain: self.uncertain.contains(&(node as u32)),
                    });
                }
                let below = edges[children[node].clone()].iter().rev();
                pending.extend(below.map(|&(_, child)| child as usize));
            }
        }
        branches
    }
}

pub(super) fn branches_in(body: &Body, file: u32) -> &[BranchRegion] {
    &body.branches[body.files[file as usize].branches()]
}

/// Where each macro is used in a virtual file, and the virtual file of its text.
pub(super) fn expansions_in(body: &Body, file: u32) -> impl Iterator<Item = (Position, u32)> {
    let regions = body.regions[body.files[file as usize].regions()].iter();
    let expansions = regions.filter(|region| region.kind == RegionKind::Expansion);
    expansions.map(|region| (region.start, region.expands))
}
