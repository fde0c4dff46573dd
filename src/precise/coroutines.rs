//! Tells a C++ coroutine's own code from what clang adds to suspend and to destroy it.

use std::collections::HashSet;

use inkwell::values::{InstructionOpcode as Opcode, PhiValue};

use crate::llvm::{Block, BlockExt, Function, Instruction, InstructionExt, ValueExt};

/// A coroutine may be running on another thread from its `llvm.coro.save` on, so nothing counts there.
fn save_in(block: Block) -> Option<Instruction> {
    let is_save = |callee: Function| callee.name_starts_with("llvm.coro.save");
    let mut instructions = block.get_instructions();
    (block.terminator().function().is_unsplit_coroutine())
        .then(|| instructions.find(|it| it.callee().is_some_and(is_save)))?
}

pub fn suspends(block: Block) -> bool {
    save_in(block).is_some()
}

pub fn suspends_for_good(block: Block) -> bool {
    let is_final = |suspend: &Instruction| {
        (suspend.int_operand(1)).is_some_and(|it| it.get_zero_extended_constant() == Some(1))
    };
    save_in(block).is_some_and(|it| it.users().iter().any(is_final))
}

/// Where the `switch` at the end of a clean-up can lead from the blocks of `source`. Destroying the coroutine
/// takes the same clean-ups, but comes from other blocks, with another number for the switch.
pub fn ways_out_of_clean_up(block: Block, source: &HashSet<Block>) -> Option<Vec<Block>> {
    let switch = block.terminator();
    if switch.get_opcode() != Opcode::Switch || !switch.function().is_unsplit_coroutine() {
        return None;
    }
    let (mut pending, mut seen) = (vec![switch.int_operand(0)?], HashSet::new());
    let mut ways = Vec::new();
    while let Some(number) = pending.pop() {
        match number.as_instruction() {
            Some(phi) if seen.insert(phi) => {
                let phi = PhiValue::try_from(phi).ok()?;
                let incomings = phi
                    .get_incomings()
                    .filter(|(_, from)| source.contains(from));
                pending.extend(incomings.map(|(value, _)| value.into_int_value()));
            }
            Some(_) => {}
            None if number.is_undef() => {}
            None => ways.push(block.case_for(number)?),
        }
    }
    Some(ways)
}
