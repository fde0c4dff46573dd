//! The calls across which option `precise` assumes nothing.

use super::effects;
use crate::llvm::{Instruction, InstructionExt, ValueExt};

/// These become a loop or a call of the C library, unless their length is a constant.
const MEMORY_INTRINSICS: [&str; 3] = ["llvm.memcpy", "llvm.memmove", "llvm.memset"];
const LENGTH_OPERAND: u32 = 2;

const LEAVING_INTRINSICS: [&str; 2] = ["llvm.eh.sjlj.setjmp", "llvm.debugtrap"];

/// Whether this runs code outside the function. Whatever that promises, a fault or a kill can end it.
pub fn is_real_call(instruction: Instruction) -> bool {
    let Some(callee) = instruction.callee() else {
        return instruction.is_call() && !instruction.is_assembly_without_effects();
    };
    if !callee.is_intrinsic() {
        return !effects::is_stand_in(callee);
    }
    let is_among = |names: &[&str]| names.iter().any(|name| callee.name_starts_with(name));
    let has_any_length =
        || (instruction.int_operand(LENGTH_OPERAND)).is_some_and(|it| !it.is_const());
    is_among(&LEAVING_INTRINSICS) || is_among(&MEMORY_INTRINSICS) && has_any_length()
}
