//! Defers if-conversion in functions that inlining would join into too long a chain.
//!
//! A callee is optimised before it is inlined, and a select cannot be turned back into the branch
//! that it was. So where one block calls very many small functions, those keep their branches. Each
//! caller then flattens its own copies, as far as the bound on its [chains](super::chains) allows.

use std::collections::{HashMap, HashSet};

use super::chains::MOST_FLATTENED;
use crate::ir::effects;
use crate::ir::marker::Markers;
use crate::llvm::{Block, BlockExt, Function, InstructionExt, Module, ValueExt};

/// Before any optimisation, a function of more instructions is unlikely to be inlined many times.
const MOST_INSTRUCTIONS: usize = 256;

/// How many levels of calls are followed. This also ends recursion.
const DEEPEST_CALL: usize = 16;

/// The functions that keep their branches. They are held by name, since the optimiser may erase them.
#[derive(Default)]
pub struct Deferred(HashSet<Vec<u8>>);

impl Deferred {
    pub fn of(module: &Module) -> Self {
        let mut deferred = Self::default();
        let Some(markers) = Markers::of(module) else {
            return deferred;
        };
        let mut lengths = Lengths {
            markers,
            known: HashMap::new(),
        };
        let mut pending = Vec::new();
        for block in module.functions().flat_map(Function::blocks) {
            let added = callees(block).filter_map(|callee| lengths.of(callee, DEEPEST_CALL));
            if added.fold(0, usize::saturating_add) > MOST_FLATTENED {
                pending.extend(callees(block));
            }
        }
        while let Some(function) = pending.pop() {
            if lengths.of(function, DEEPEST_CALL).is_some() && deferred.0.insert(function.name()) {
                pending.extend(function.blocks().flat_map(callees));
            }
        }
        deferred
    }

    pub fn contains(&self, function: Function) -> bool {
        !self.0.is_empty() && self.0.contains(&function.name())
    }
}

/// Estimates how much a call lengthens its caller's chain.
struct Lengths {
    markers: Markers,
    known: HashMap<Function, Option<usize>>,
}

impl Lengths {
    /// `None` unless the function looks set to be inlined, and to leave no call and no loop.
    fn of(&mut self, function: Function, depth: usize) -> Option<usize> {
        if let Some(&length) = self.known.get(&function) {
            return length;
        }
        let length = self.measure(function, depth.checked_sub(1)?);
        self.known.insert(function, length);
        length
    }

    fn measure(&mut self, function: Function, depth: usize) -> Option<usize> {
        if !is_likely_inlined(function) {
            return None;
        }
        let mut length: usize = 0;
        let mut passed = HashSet::new();
        for block in function.reverse_post_order() {
            passed.insert(block);
            if block.successors().iter().any(|next| passed.contains(next)) {
                return None;
            }
            if block != function.entry_block() {
                length = length.saturating_add(self.markers.in_block(block).len());
            }
            for callee in callees(block) {
                length = length.saturating_add(self.of(callee, depth)?);
            }
        }
        Some(length)
    }
}

fn is_likely_inlined(function: Function) -> bool {
    if function.is_declaration() || function.has_attribute("noinline") {
        return false;
    }
    function.instructions().nth(MOST_INSTRUCTIONS).is_none()
        || function.has_attribute("alwaysinline")
        || (function.is_local() && function.calls().len() == 1)
}

/// The program's own functions that the block calls directly.
fn callees(block: Block) -> impl Iterator<Item = Function> {
    let all = block.get_instructions().filter_map(|call| call.callee());
    all.filter(|&callee| !callee.is_intrinsic() && !effects::is_stand_in(callee))
}
