//! Merges repeated updates of one counter, as inlining and unrolling leave them, into the first.
//!
//! This is done within a *run*: code with no call and no cycle, of which all or nothing executes.
//! All of the run's updates move up together, so a fault inside it leaves the counts of a moment
//! just after it, and none that `llvm-cov` derives by subtraction wraps.

use std::collections::{BTreeMap, HashMap, HashSet};

use index_vec::{IndexVec, index_vec};
use indexmap::IndexMap;

use super::loops::is_real_call;
use crate::ir::marker::{self, Marker, Markers};
use crate::ir::update::Addition;
use crate::llvm::{Block, BlockExt, Cursor, Function, Module};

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
        for block in
            std::iter::successors(Some(first), |&block| graph.next_control_equivalent(block))
        {
            continued.insert(block);
            for instruction in block.get_instructions().collect::<Vec<_>>() {
                match markers.read(instruction) {
                    Some(marker) if marker.step().is_const() && marker.counter().is_const() => {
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
    for addition in run.iter().map(|marker| marker.addition()) {
        sums.entry((addition.counter, addition.atomic))
            .and_modify(|sum| sum.step = sum.step.const_add(addition.step))
            .or_insert(addition);
    }
    if sums.len() < run.len() {
        let cursor = Cursor::before(module, run[0].call);
        for sum in sums.into_values() {
            marker::emit(&cursor, sum);
        }
        run.into_iter().for_each(Marker::erase);
    }
}

index_vec::define_index_type! {
    /// A block's place in reverse post-order.
    struct Position = u32;
}

struct Graph {
    blocks: IndexVec<Position, Block>,
    position: HashMap<Block, Position>,
    edges_into: IndexVec<Position, usize>,
}

impl Graph {
    fn of(function: Function) -> Self {
        let blocks: IndexVec<Position, _> = function.reverse_post_order().into();
        let position: HashMap<_, _> = blocks.iter().copied().zip(blocks.indices()).collect();
        let mut edges_into = index_vec![0; blocks.len()];
        for successor in blocks.iter().flat_map(|block| block.successors()) {
            edges_into[position[&successor]] += 1;
        }
        Self {
            blocks,
            position,
            edges_into,
        }
    }

    /// The next block that is control-equivalent to `start`, which is to say that it runs exactly
    /// when `start` does. `None` if a call or a cycle lies between them.
    fn next_control_equivalent(&self, start: Block) -> Option<Block> {
        // The blocks reached but not yet passed, with how many edges have reached each.
        let mut frontier: BTreeMap<Position, usize> = BTreeMap::new();
        let mut current = self.position[&start];
        for _ in 0..MOST_BLOCKS_BETWEEN {
            let successors = self.blocks[current].successors();
            if successors.is_empty() {
                return None;
            }
            for next in successors.iter().map(|successor| self.position[successor]) {
                let is_back_edge = next <= current;
                if is_back_edge {
                    return None;
                }
                *frontier.entry(next).or_default() += 1;
            }
            let (next, edges) = frontier.pop_first()?;
            let has_other_way_in = edges != self.edges_into[next];
            if has_other_way_in {
                return None;
            }
            let block = self.blocks[next];
            if frontier.is_empty() {
                return Some(block);
            }
            if block.get_instructions().any(is_real_call) {
                return None;
            }
            current = next;
        }
        None
    }
}
