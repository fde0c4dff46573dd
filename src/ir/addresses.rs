//! Finds the addresses that updates work out from a bias, and rewrites them around one *base*:
//!
//! ```llvm
//! %0 = add i64 ptrtoint (@__profc_foo + 8), %bias   |  %base = add i64 %bias, ptrtoint (@__profc_foo)
//! %1 = add i64 ptrtoint (@__profc_foo + 16), %bias  |  %0 = add i64 %base, 8
//!                                                   |  %1 = add i64 %base, 16
//! ```
//!
//! The global whose address goes into the base is the *anchor*.

use indexmap::IndexMap;
use inkwell::GlobalVisibility;
use inkwell::module::Linkage;
use inkwell::values::InstructionOpcode as Opcode;
use instrlower_format::section;

use crate::llvm::{
    BlockExt, Cursor, Function, Instruction, InstructionExt, Int, Module, Pointer, ValueExt,
    Variable,
};

const COUNTER_SECTIONS: [&str; 2] = [section!(counters), section!(group_counters)];

/// `sum = add i64 bias, ptrtoint(counter)`, where `counter` is `array + offset`.
#[derive(Clone, Copy)]
pub struct Address {
    pub sum: Instruction,
    pub bias: Instruction,
    pub counter: Pointer,
    pub array: Variable,
    pub offset: i64,
}

impl Address {
    pub fn read(module: &Module, sum: Instruction) -> Option<Self> {
        if sum.get_opcode() != Opcode::Add {
            return None;
        }
        let (first, second) = (sum.int_operand(0)?, sum.int_operand(1)?);
        let (constant, bias) = if first.is_const() {
            (first, second)
        } else {
            (second, first)
        };
        let counter = module.pointer_behind(constant)?;
        let (array, offset) = module.variable_at(counter)?;
        let bias = bias.as_instruction().filter(|bias| !bias.is_terminator())?;
        is_counter_array(array).then_some(Self {
            sum,
            bias,
            counter,
            array,
            offset,
        })
    }

    /// `to_array` is the constant distance from the anchor of `base` to the array.
    pub fn rebase(self, module: &Module, base: Int, to_array: Int) {
        let displacement = to_array.const_add(module.i64(self.offset as u64));
        let address = Cursor::before(module, self.sum).add(base, displacement);
        self.sum.replace_with(address);
        self.sum.erase_from_basic_block();
    }
}

/// Whether it holds counters, and is sure to lie in the same image as this module's code.
pub fn is_counter_array(global: Variable) -> bool {
    let is_ours = COUNTER_SECTIONS
        .iter()
        .any(|name| global.is_in_section(name));
    is_ours
        && !global.is_declaration()
        && global.linkage() != Linkage::AvailableExternally
        && (global.is_local() || global.visibility() == GlobalVisibility::Hidden)
}

/// The addresses of each bias that has more than one, and so can gain by a base.
pub fn by_bias(module: &Module, function: Function) -> IndexMap<Instruction, Vec<Address>> {
    let mut by_bias: IndexMap<_, Vec<_>> = IndexMap::new();
    for address in (function.instructions()).filter_map(|sum| Address::read(module, sum)) {
        by_bias.entry(address.bias).or_default().push(address);
    }
    by_bias.retain(|_, addresses| addresses.len() > 1);
    by_bias
}

/// Emits a base just after its bias.
pub fn base(module: &Module, bias: Instruction, anchor: Pointer) -> Int {
    let after_bias = match bias.get_opcode() {
        Opcode::Phi => bias.block().start(),
        _ => bias.get_next_instruction(),
    };
    let cursor = Cursor::before(module, after_bias.expect("the rest of the block"));
    let bias = Int::try_from(bias).expect("an integer");
    // Frozen, or the code generator would repeat the addition at every update.
    cursor.freeze(cursor.add(bias, cursor.pointer_to_int(anchor)))
}

/// If all the addresses lie in one array, makes that their anchor. Tells whether it did.
pub fn anchor_on_array(module: &Module, bias: Instruction, addresses: &[Address]) -> bool {
    let array = addresses[0].array;
    let is_one_array = addresses.iter().all(|address| address.array == array);
    if is_one_array {
        let base = base(module, bias, array.address());
        for address in addresses {
            address.rebase(module, base, module.i64(0));
        }
    }
    is_one_array
}
