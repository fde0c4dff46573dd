//! The bias at `-O0`, where the register allocator spills every value that outlives its block.
//!
//! A branch around the claim would cost more than the updates. So one statement of assembly loads the
//! bias, claims if it must, and makes the function's first update. It leaves a base for the others:
//!
//! ```text
//!     mov  %fs:bias@tpoff, %r10
//!     lea  1f(%rip), %r11
//!     test %r10, %r10
//!     jz   claim
//! 1:  incq __profc_foo-1b(%r10,%r11)
//!     lea  __profc_foo-1b(%r10,%r11), %r11
//! ```
//!
//! Those stay loads and stores, since a statement for each would double the time to compile.

use inkwell::values::InstructionOpcode as Opcode;

use super::{Loader, answer, is_for_executable};
use crate::ir::addresses::Address;
use crate::ir::bias::{Request, is_request};
use crate::llvm::{
    Assembly, BlockExt, Cursor, Function, Instruction, InstructionExt, Module, ValueExt,
};

/// Tells whether it could answer the requests.
pub(super) fn load(loader: &Loader, function: Function, requests: &[Request]) -> bool {
    let module = loader.module;
    // The statement reaches counters by 32-bit displacements.
    let Some(assembly) = loader.assembly.filter(|_| !module.platform().large_data) else {
        return false;
    };
    let read = |sum| Address::read(module, sum).filter(|address| is_request(address.bias));
    let mut addresses: Vec<_> = function.instructions().filter_map(read).collect();
    let Some(&first) = addresses.first() else {
        return false;
    };
    let entry = function.entry_block();
    let position = (entry.get_instructions().find(|&call| is_request(call)))
        .unwrap_or_else(|| entry.terminator());

    let increment = increment_at(module, first).filter(|_| first.bias == position);
    let mut text = String::from(match is_for_executable(module) {
        true => assembly.load_in_executable,
        false => assembly.load_in_library,
    });
    if let Some(increment) = increment {
        text += assembly.increment;
        (increment.into_iter().rev()).for_each(Instruction::erase_from_basic_block);
        addresses.remove(0);
    }
    let is_bias_used = || requests.iter().any(|request| request.call.is_used());
    if is_bias_used() {
        text += assembly.locate;
    }
    let statement = Assembly {
        text: &text,
        constraints: assembly.constraints,
    };
    let cursor = Cursor::before(module, position);
    let base = cursor.assembly(statement, first.counter);

    for address in addresses {
        if address.array == first.array {
            address.rebase(module, base, module.i64(first.offset.wrapping_neg() as u64));
        }
    }
    // Bitmaps, and the counters of inlined functions, still use it.
    if is_bias_used() {
        let bias = cursor.subtract(base, cursor.pointer_to_int(first.counter));
        answer(&cursor, requests, bias);
    } else {
        (requests.iter()).for_each(|request| request.call.erase_from_basic_block());
    }
    true
}

/// The instructions from the address on, if they add 1 there and do nothing else.
fn increment_at(module: &Module, address: Address) -> Option<[Instruction; 5]> {
    let next = |previous: Instruction, opcode| {
        (previous.get_next_instruction()).filter(|next| next.get_opcode() == opcode)
    };
    let pointer = next(address.sum, Opcode::IntToPtr)?;
    let load = next(pointer, Opcode::Load)?;
    let add = next(load, Opcode::Add)?;
    let store = next(add, Opcode::Store)?;
    let is_increment = add.int_operand(1)? == module.i64(1)
        && address.sum.users() == [pointer]
        && pointer.users().len() == 2
        && load.users() == [add]
        && add.users() == [store];
    is_increment.then_some([address.sum, pointer, load, add, store])
}
