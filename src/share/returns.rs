//! Which calls come back exactly once, with no profile written or reset in the meantime.
//!
//! `exit`, `longjmp`, `fork`, a throw and the profile runtime are all reached through a declaration
//! or a pointer. So a function that we can see, and that leads to none of those, comes back.

use std::collections::HashSet;

use inkwell::module::Linkage;
use inkwell::values::InstructionOpcode;

use crate::llvm::{Function, Instruction, InstructionExt, Module};

pub struct Returns {
    returning: HashSet<Function>,
}

impl Returns {
    pub fn of(module: &Module) -> Self {
        let mut returns = Self {
            returning: module.functions().filter(body_is_final).collect(),
        };
        let leaves = |function: &Function| function.instructions().any(|i| returns.may_leave(i));
        let mut leaving: Vec<_> = module.functions().filter(leaves).collect();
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
        let comes_back = match instruction.callee() {
            // A body says more than attributes do: a `pure` function may still call `exit`.
            Some(callee) if !callee.is_declaration() => self.returning.contains(&callee),
            _ => instruction.is_promised_to_return() || instruction.is_assembly_without_effects(),
        };
        !comes_back || instruction.call_has_attribute("returns_twice")
    }
}

/// Whether neither the linker nor the loader can put different code in its place.
fn body_is_final(function: &Function) -> bool {
    let is_final = match function.linkage() {
        Linkage::Private | Linkage::Internal | Linkage::LinkOnceODR | Linkage::WeakODR => true,
        Linkage::External => function.is_dso_local(),
        _ => false,
    };
    is_final && !function.is_declaration()
}
