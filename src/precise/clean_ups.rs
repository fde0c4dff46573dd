//! Follows each jump through the clean-ups that clang shares between the ways out of a scope.
//!
//! ```llvm
//!   store i32 2, ptr %slot      ; `break`. Each other way out has a number of its own.
//!   br label %cleanup
//! cleanup:
//!   call void @destructor()
//!   %number = load i32, ptr %slot
//!   switch i32 %number, ...     ; To the jump's target, or to the next scope's clean-up.
//! ```
//!
//! As a graph, any jump seems to reach any target, which the coverage mapping knows to be false. So the
//! pieces leave these blocks out, and each jump leads straight to its own target.

use std::collections::{HashMap, HashSet};

use inkwell::values::InstructionOpcode as Opcode;

use crate::llvm::{Block, BlockExt, Function, Instruction, InstructionExt, Int};

#[derive(Default)]
pub struct CleanUps {
    /// The blocks that start between a store of a number and a switch on it.
    blocks: HashSet<Block>,
    /// Those that end in such a switch.
    switches: HashSet<Block>,
    /// The last number that each jump's block stores.
    numbers: HashMap<Block, Int>,
}

impl CleanUps {
    /// `is_source` tells a block that the mapping counts, which no clean-up is.
    pub fn of(function: Function, is_source: impl Fn(Block) -> bool) -> Self {
        let Some(slot) = function.blocks().into_iter().find_map(slot_of) else {
            return Self::default();
        };
        let mut found = Self::default();
        let mut predecessors = HashMap::<Block, Vec<Block>>::new();
        for block in function.blocks() {
            let stores = block.get_instructions();
            let stores = stores.filter(|&it| stores_into(it, slot));
            let number = stores.last().and_then(|it| it.int_operand(0));
            found.numbers.extend(number.map(|it| (block, it)));
            (found.switches).extend((slot_of(block) == Some(slot)).then_some(block));
            for next in block.normal_successors() {
                predecessors.entry(next).or_default().push(block);
            }
        }
        let mut pending = Vec::from_iter(found.switches.iter().copied());
        while let Some(block) = pending.pop() {
            if !found.numbers.contains_key(&block) && found.blocks.insert(block) {
                pending.extend(predecessors.remove(&block).unwrap_or_default());
            }
        }
        match found.blocks.iter().any(|&it| is_source(it)) {
            true => Self::default(),
            false => found,
        }
    }

    /// Where a block leads once the clean-ups are over, if it ends in a jump through them.
    pub fn targets(&self, jump: Block) -> Option<Vec<Block>> {
        let number = *self.numbers.get(&jump)?;
        let (mut targets, mut pending, mut seen) = (Vec::new(), vec![jump], HashSet::new());
        while let Some(block) = pending.pop() {
            let ways = match self.switches.contains(&block) {
                true => vec![block.case_for(number)?],
                false => block.normal_successors(),
            };
            for next in ways.into_iter().filter(|&it| seen.insert(it)) {
                match self.blocks.contains(&next) {
                    true => pending.push(next),
                    false => targets.push(next),
                }
            }
        }
        Some(targets)
    }
}

/// The variable that a clean-up's switch reads. Unlike a switch of the source, it has no location.
fn slot_of(block: Block) -> Option<Instruction> {
    let switch = Some(block.terminator()).filter(|it| it.get_opcode() == Opcode::Switch)?;
    let load = switch.int_operand(0)?.as_instruction()?;
    if load.get_opcode() != Opcode::Load || load.get_debug_location().is_some() {
        return None;
    }
    (load.pointer_operand(0)?.as_instruction()).filter(|it| it.is_static_alloca())
}

fn stores_into(instruction: Instruction, slot: Instruction) -> bool {
    instruction.get_opcode() == Opcode::Store
        && (instruction.pointer_operand(1)).and_then(|it| it.as_instruction()) == Some(slot)
}
