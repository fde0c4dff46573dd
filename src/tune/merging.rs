//! Merges repeated updates of one counter, as inlining and unrolling leave them, into the first.
//!
//! This is done within a *run*: code with no call and no cycle, of which all or nothing executes.
//! A repeat stays where it is if the [`Order`] forbids it to pass an update in between.

use std::collections::{BTreeMap, HashMap, HashSet};

use index_vec::{IndexVec, index_vec};

use super::loops::is_real_call;
use crate::ir::marker::{Marker, Markers};
use crate::ir::order::{Order, Term};
use crate::llvm::{Block, BlockExt, Cursor, Function, Int, Module, Pointer};

/// How far to look for the block where a branch's arms meet again.
const MOST_BLOCKS_BETWEEN: usize = 16;

pub fn merge_repeats(module: &Module, markers: &Markers, order: &Order, function: Function) {
    let graph = Graph::of(function);
    let mut continued = HashSet::new();
    for &first in &graph.blocks {
        if continued.contains(&first) {
            continue;
        }
        let mut run = Run::default();
        let next = |&(_, block): &(Vec<Block>, Block)| graph.next_control_equivalent(block);
        for (between, block) in std::iter::successors(Some((Vec::new(), first)), next) {
            continued.insert(block);
            for marker in between.into_iter().flat_map(|arm| markers.in_block(arm)) {
                run.passed.extend(order.term(module, marker.counter()));
            }
            for instruction in block.get_instructions().collect::<Vec<_>>() {
                match markers.read(instruction) {
                    Some(marker) => run.take(module, order, marker),
                    None if is_real_call(instruction) => std::mem::take(&mut run).finish(module),
                    None => {}
                }
            }
        }
        run.finish(module);
    }
}

/// The part of a run that has been read so far.
#[derive(Default)]
struct Run {
    sums: Vec<Sum>,
    /// The last of `sums` for each counter, plain and atomic.
    latest: HashMap<(Pointer, bool), usize>,
    /// The updates that stay, with those in the arms of the run's branches.
    passed: Vec<Term>,
}

/// A marker, and what it is to add once it stands for its repeats.
struct Sum {
    marker: Marker,
    step: Int,
    /// Where the updates after it start in [`Run::passed`].
    later: usize,
}

impl Run {
    fn take(&mut self, module: &Module, order: &Order, marker: Marker) {
        let (counter, step) = (marker.counter(), marker.step());
        let (key, term) = ((counter, marker.atomic), order.term(module, counter));
        let is_fixed = counter.is_const() && step.is_const();
        if is_fixed
            && let Some(sum) = self.latest.get(&key).map(|&index| &mut self.sums[index])
            && order.may_hoist(term, &self.passed[sum.later..])
        {
            sum.step = sum.step.const_add(step);
            marker.erase();
            return;
        }
        self.passed.extend(term);
        if is_fixed {
            self.latest.insert(key, self.sums.len());
            let later = self.passed.len();
            self.sums.push(Sum {
                marker,
                step,
                later,
            });
        }
    }

    fn finish(self, module: &Module) {
        for Sum { marker, step, .. } in self.sums {
            if step != marker.step() {
                marker.move_to(&Cursor::before(module, marker.call), step);
            }
        }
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
    /// when `start` does, preceded by the blocks on the way. `None` if they hold a call or a cycle.
    fn next_control_equivalent(&self, start: Block) -> Option<(Vec<Block>, Block)> {
        let mut between = Vec::new();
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
                return Some((between, block));
            }
            if block.get_instructions().any(is_real_call) {
                return None;
            }
            between.push(block);
            current = next;
        }
        None
    }
}
