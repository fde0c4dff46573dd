//! Merges repeated updates of one counter, as inlining and unrolling leave them, into the first.
//!
//! This is done within a *run*: code with no call and no cycle, of which all or nothing executes.
//! All of the run's updates move up together, so a fault inside it leaves the counts of a moment
//! just after it, and none that `llvm-cov` derives by subtraction wraps.

use std::collections::{BTreeMap, HashMap, HashSet};

use indexmap::IndexMap;

use super::loops::is_real_call;
use crate::llvm::{Block, BlockExt, Cursor, Function, FunctionExt, Module};
use crate::marker::{self, Marker, Markers};
use crate::update::Addition;

/// How far to look for the block where a branch's arms meet again.
const MOST_BLOCKS_BETWEEN: usize = 16;

pub fn merge_repeats(module: &Module, markers: &Markers, function: Function) {
    let graph = Graph::of(function);
    let mut continued = HashSet::new();
    for &first in &graph.blocks {
        if continued.contains(&first) {
            continue;
        }
        let mut run = Vec::new();
        for block in std::iter::successors(Some(first), |&block| graph.sequel(block)) {
            continued.insert(block);
            for instruction in block.get_instructions().collect::<Vec<_>>() {
                match markers.read(instruction) {
                    Some(marker)
                        if marker.addition.step.is_const()
                            && marker.addition.counter.is_const() =>
                    {
                        run.push(marker)
                    }
                    None if is_real_call(instruction) => merge(module, std::mem::take(&mut run)),
                    _ => {}
                }
            }
        }
        merge(module, run);
    }
}

fn merge(module: &Module, run: Vec<Marker>) {
    let mut sums: IndexMap<_, Addition> = IndexMap::new();
    for Marker { addition, .. } in &run {
        sums.entry((addition.counter, addition.atomic))
            .and_modify(|sum| sum.step = sum.step.const_add(addition.step))
            .or_insert(*addition);
    }
    if sums.len() < run.len() {
        let cursor = Cursor::before(module, run[0].call);
        for sum in sums.into_values() {
            marker::emit(&cursor, sum);
        }
        run.into_iter().for_each(Marker::erase);
    }
}

struct Graph {
    /// In reverse post-order.
    blocks: Vec<Block>,
    position: HashMap<Block, usize>,
    edges_into: Vec<usize>,
}

impl Graph {
    fn of(function: Function) -> Self {
        let blocks = function.reverse_post_order();
        let position: HashMap<_, _> = blocks.iter().copied().zip(0..).collect();
        let mut edges_into = vec![0; blocks.len()];
        for successor in blocks.iter().flat_map(|block| block.successors()) {
            edges_into[position[&successor]] += 1;
        }
        Self {
            blocks,
            position,
            edges_into,
        }
    }

    /// The next block that runs exactly when `start` does, with no call or cycle between them.
    fn sequel(&self, start: Block) -> Option<Block> {
        // The blocks reached but not yet passed, with how many edges have reached each.
        let mut frontier: BTreeMap<usize, usize> = BTreeMap::new();
        let mut current = self.position[&start];
        for _ in 0..MOST_BLOCKS_BETWEEN {
            let successors = self.blocks[current].successors();
            (!successors.is_empty()).then_some(())?;
            for next in successors.iter().map(|successor| self.position[successor]) {
                (next > current).then_some(())?;
                *frontier.entry(next).or_default() += 1;
            }
            let (next, edges) = frontier.pop_first()?;
            (edges == self.edges_into[next]).then_some(())?;
            let block = self.blocks[next];
            if frontier.is_empty() {
                return Some(block);
            }
            (!block.get_instructions().any(is_real_call)).then_some(())?;
            current = next;
        }
        None
    }
}
