//! Tells a C++ coroutine's own code from what clang adds to suspend and to destroy it.

use std::collections::HashSet;

use inkwell::values::{InstructionOpcode as Opcode, PhiValue};

use crate::llvm::{Block, BlockExt, Function, Instruction, InstructionExt, Int, ValueExt};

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
    let numbers = numbers(switch.int_operand(0)?, source, &mut HashSet::new())?;
    numbers.into_iter().map(|it| block.case_for(it)).collect()
}

/// The constants that a value can be, if phis alone decide that.
fn numbers(
    value: Int,
    source: &HashSet<Block>,
    seen: &mut HashSet<Instruction>,
) -> Option<Vec<Int>> {
    let Some(phi) = value.as_instruction() else {
        return Some(Vec::from_iter((!value.is_undef()).then_some(value)));
    };
    let mut found = Vec::new();
    if !seen.insert(phi) {
        return Some(found);
    }
    for (incoming, from) in PhiValue::try_from(phi).ok()?.get_incomings() {
        let incoming = incoming.into_int_value();
        if source.contains(&from) {
            // An inner clean-up passes on only the numbers that it does not deal with itself.
            let is_chosen = from.terminator().int_operand(0) == Some(incoming);
            let comes_here = |&it: &Int| !is_chosen || from.case_for(it) == Some(phi.block());
            found.extend(
                numbers(incoming, source, seen)?
                    .into_iter()
                    .filter(comes_here),
            );
        }
    }
    Some(found)
}
