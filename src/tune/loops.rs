//! A function's loops, with what stands in the way of promoting each.

use std::collections::{HashMap, HashSet};

use indexmap::{IndexMap, IndexSet};

use crate::ir::effects;
use crate::ir::marker::{Marker, Markers};
use crate::llvm::{Analyses, Block, BlockExt, Function, Instruction, InstructionExt, ValueExt};

/// Why a loop's counters stay in memory.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
pub enum Obstacle {
    #[error("it has a call, which might never return")]
    Call,
    #[error("it has a cycle with several entries")]
    Irreducible,
    #[error("its trip count is not known on entry")]
    UnknownTripCount,
    #[error("the trip count of an inner loop is not known on entry")]
    UnknownInnerTripCount,
    #[error("a computed jump enters or leaves it")]
    ComputedJump,
    #[error("one of its counters is chosen at run time")]
    VariableCounter,
    #[error("it has more counters than registers to keep them in")]
    TooManyCounters,
    #[error(
        "a death between its sums' stores could wrap a count, in whichever order they are made"
    )]
    NoSafeOrder,
    #[error("a count that llvm-cov derives could be negative for as long as it runs")]
    NegativeCount,
    #[error("the host's settings forbid it")]
    Forbidden,
}

/// The blocks and markers include those of inner loops, and come in reverse post-order.
#[derive(Default)]
pub struct Loop {
    pub parent: Option<Block>,
    pub blocks: Vec<Block>,
    pub markers: Vec<Marker>,
    /// The headers of the loops inside it, at any depth.
    pub inner: Vec<Block>,
    /// An obstacle that its instructions and branches alone show.
    pub obstacle: Option<Obstacle>,
}

impl Loop {
    pub fn exits(&self) -> IndexSet<Block> {
        let inside: HashSet<_> = self.blocks.iter().collect();
        let successors = self.blocks.iter().flat_map(|block| block.successors());
        successors.filter(|block| !inside.contains(block)).collect()
    }
}

/// The loops by their headers, each before those inside it.
pub fn find(function: Function, markers: &Markers, analyses: &Analyses) -> IndexMap<Block, Loop> {
    let order = function.reverse_post_order();
    let position: HashMap<_, _> = order.iter().copied().zip(0..).collect();
    let mut loops: IndexMap<Block, Loop> = IndexMap::new();
    for &block in &order {
        let Some(innermost) = analyses.innermost_loop(block) else {
            continue;
        };
        if innermost == block {
            loops.entry(block).or_default().parent = analyses.parent_loop(block);
        }
        let around: Vec<_> =
            std::iter::successors(Some(innermost), |header| loops[header].parent).collect();

        let (mut found, mut obstacle) = (Vec::new(), None);
        for instruction in block.get_instructions() {
            match markers.read(instruction) {
                Some(marker) if marker.counter().is_const() => found.push(marker),
                Some(_) => obstacle = Some(Obstacle::VariableCounter),
                None if is_real_call(instruction) => obstacle = Some(Obstacle::Call),
                None => {}
            }
        }
        // In a nest of natural loops, only an edge to a header goes backwards.
        let is_stray = |to: &Block| position[to] <= position[&block] && !around.contains(to);
        if block.successors().iter().any(is_stray) {
            obstacle = Some(Obstacle::Irreducible);
        }

        for header in around {
            let outer = &mut loops[&header];
            outer.blocks.push(block);
            outer.markers.extend(&found);
            outer.obstacle = outer.obstacle.or(obstacle);
            if innermost == block && header != block {
                outer.inner.push(block);
            }
        }
    }
    loops
}

/// Whether this is a call that may take long or not return. Stand-ins and most intrinsics are not,
/// but a `memcpy`, `memmove` or `memset` of variable length is.
pub fn is_real_call(instruction: Instruction) -> bool {
    if !instruction.is_call() || instruction.is_assembly_without_effects() {
        return false;
    }
    if instruction.callee().is_some_and(effects::is_stand_in) {
        return false;
    }
    let intrinsic = instruction.callee().filter(|callee| callee.is_intrinsic());
    intrinsic.is_none_or(|intrinsic| {
        let is_bulk = intrinsic.name_starts_with("llvm.mem")
            && instruction
                .int_operand(2)
                .is_some_and(|size| !size.is_const());
        is_bulk || !instruction.is_promised_to_return()
    })
}
