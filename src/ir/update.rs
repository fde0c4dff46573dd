//! The loads and stores of each kind of update. An increment becomes:
//!
//! ```llvm
//! %0 = add i64 ptrtoint (ptr @__profc_foo to i64), %profc_bias
//! %profc_addr = inttoptr i64 %0 to ptr
//! %pgocount = load i64, ptr %profc_addr
//! %1 = add i64 %pgocount, 1
//! store i64 %1, ptr %profc_addr
//! ```
//!
//! The store is volatile where its [`Order`] matters, or later passes and the code generator would
//! move it past other counters' stores.

use inkwell::{AtomicRMWBinOp, IntPredicate};

use super::bias::{self, BiasedSection};
use super::order::Order;
use crate::config::strategy::{Bias, Strategy, Updates};
use crate::llvm::{Cursor, Instruction, InstructionExt, Int, Module, Pointer, Variable};

/// `*counter += step`, where `counter` is the address before any bias.
#[derive(Clone, Copy)]
pub struct Addition {
    pub counter: Pointer,
    pub step: Int,
    pub atomic: bool,
}

pub fn add(cursor: &Cursor, strategy: Strategy, order: &Order, addition: Addition) {
    let address = counter_address(cursor, strategy.bias, addition.counter);
    if addition.atomic {
        cursor.atomic(AtomicRMWBinOp::Add, address, addition.step);
    } else {
        let count = cursor.load(addition.step.get_type(), address, "pgocount");
        let store = cursor.store(address, cursor.add(count, addition.step));
        let is_eager = strategy.updates == Updates::Volatile;
        let is_ordered = order.term(cursor.module, addition.counter).is_some();
        let load = count.as_instruction().expect("a load");
        load.set_volatile(is_eager).expect("a load");
        store
            .set_volatile(is_eager || is_ordered || strategy.is_precise)
            .expect("a store");
    }
}

/// Single-byte coverage: 0 means that the region ran.
pub fn cover(
    module: &Module,
    bias: Bias,
    position: Instruction,
    counter: Pointer,
    is_conditional: bool,
) {
    let mut cursor = Cursor::before(module, position);
    let address = counter_address(&cursor, bias, counter);
    let ran = module.context().i8_type().const_zero();
    if is_conditional {
        // Threads that only read the byte do not take its cache line from one another.
        let state = cursor.load(ran.get_type(), address, "pgocount");
        let is_first_run = cursor.compare(IntPredicate::NE, state, ran);
        cursor = Cursor::before(module, position.insert_if(is_first_run, false));
    }
    cursor.store(address, ran);
}

/// The runtime fills the slot on the function's first run.
pub fn stamp(module: &Module, bias: Bias, position: Instruction, slot: Pointer) {
    let address = counter_address(&Cursor::before(module, position), bias, slot);
    let void = module.context().void_type();
    let kind = void.fn_type(&[module.pointer_type().into()], false);
    let set_timestamp = module.declare("__llvm_profile_set_timestamp", kind, |_| {});
    Cursor::call_with_bundles_of(position, set_timestamp, &[address.into()]);
}

/// MC/DC: notes that a decision was reached with one combination of its conditions.
pub fn set_bit(
    module: &Module,
    strategy: Strategy,
    position: Instruction,
    bitmap: Variable,
    first_bit: u32,
    test_vector: Pointer,
) {
    let (context, cursor) = (module.context(), Cursor::before(module, position));
    let vector = cursor.load_program_memory(context.i32_type(), test_vector, "mcdc.temp");
    let bit = cursor.add(vector, module.i32(first_bit));
    let byte = cursor.resize(cursor.shift_right(bit, module.i32(3)), context.i64_type());
    let start = cursor.pointer_to_int(bitmap.address());
    let start = bias::apply(&cursor, strategy.bias, BiasedSection::Bitmaps, start);
    let address = cursor.int_to_pointer(cursor.add(start, byte), "profbm_addr");

    let place = cursor.resize(cursor.and(bit, module.i32(7)), context.i8_type());
    let mask = cursor.shift_left(context.i8_type().const_int(1, false), place);
    let bits = cursor.load(context.i8_type(), address, "mcdc.bits");
    if strategy.atomicity.all {
        // Bits are only ever set, so the costly update is needed once.
        let is_new = cursor.compare(IntPredicate::NE, cursor.and(bits, mask), mask);
        let cursor = Cursor::before(module, position.insert_if(is_new, true));
        cursor.atomic(AtomicRMWBinOp::Or, address, mask);
    } else {
        cursor.store(address, cursor.or(bits, mask));
    }
}

fn counter_address(cursor: &Cursor, bias: Bias, counter: Pointer) -> Pointer {
    if bias == Bias::None {
        return counter;
    }
    let address = cursor.pointer_to_int(counter);
    let address = bias::apply(cursor, bias, BiasedSection::Counters, address);
    cursor.int_to_pointer(address, "profc_addr")
}
