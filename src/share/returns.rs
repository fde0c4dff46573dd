//! Which calls come back exactly once, with no profile written or reset in the meantime.
//!
//! `exit`, `longjmp`, `fork`, a throw and the profile runtime are all reached through a declaration
//! or a pointer. So a function that we can see, and that leads to none of those, comes back.

use std::collections::HashSet;

use inkwell::values::InstructionOpcode;

use crate::llvm::{Function, FunctionExt, GlobalExt, Instruction, InstructionExt, Module};

pub struct Returns {
    returning: HashSet<Function>,
}

impl Returns {
    pub fn of(module: &Module) -> Self {
        let is_visible = |function: &Function| {
            function.count_basic_blocks() > 0 && !function.as_global_value().is_interposable()
        };
        let mut returns = Self {
            returning: module.get_functions().filter(is_visible).collect(),
        };
        let leaves = |function: &Function| function.instructions().any(|i| returns.may_leave(i));
        let mut leaving: Vec<_> = module.get_functions().filter(leaves).collect();
        while let Some(function) = leaving.pop() {
            if returns.returning.remove(&function) {
                let calls = function.calls().into_iter();
                leaving.extend(
                    calls
                        .filter(|&call| returns.may_leave(call))
                        .map(Instruction::function),
                );
            }
        }
        returns
    }

    /// Whether control may pass into this instruction and not out, or out more than once.
    pub fn may_leave(&self, instruction: Instruction) -> bool {
        if !instruction.is_call() {
            return instruction.get_opcode() == InstructionOpcode::Resume;
        }
        let comes_back = instruction.is_promised_to_return()
            || instruction.is_assembly_without_effects()
            || instruction
                .callee()
                .is_some_and(|callee| self.returning.contains(&callee));
        !comes_back || instruction.call_has_attribute("returns_twice")
    }
}
