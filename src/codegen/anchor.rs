//! Gives position-independent x86-64 code one base register for all of a function's counters.
//!
//! There, a biased update takes two instructions and two registers, since no instruction adds a
//! register to a `%rip`-relative address. But the distance from a function to a counter is a
//! constant that the linker can fill in. So the function's own address serves as the *anchor* from
//! which its counters are addressed:
//!
//! ```text
//! lea __profc_size(%rip), %rax      |  lea foo(%rip), %rbx; add bias(%rip), %rbx    (once)
//! inc (%rbx,%rax)                   |  inc __profc_size-foo(%rbx)
//! lea __profc_begin(%rip), %rax     |  inc __profc_begin-foo(%rbx)
//! inc (%rbx,%rax)                   |
//! ```
//!
//! An object file can hold such a distance only inside the function itself. So this runs just
//! before code generation, when no code can move to another function, on hosts that have that hook.

use indexmap::IndexMap;
use inkwell::GlobalVisibility;
use inkwell::module::Linkage;
use inkwell::values::InstructionOpcode as Opcode;
use instrlower_format::section;

use crate::config::arch::Architecture;
use crate::llvm::{
    BlockExt, CodeGeneration, Cursor, Function, Instruction, InstructionExt, Int, Module, ValueExt,
    Variable, cl_opt,
};

const COUNTER_SECTIONS: [&str; 2] = [section!(counters), section!(group_counters)];

/// These make the code generator move part of a function to another section.
const SPLITTING_SETTINGS: [&str; 2] = ["enable-split-machine-functions", "enable-machine-outliner"];

/// `add i64 bias, ptrtoint(array + offset)`
struct Address {
    sum: Instruction,
    array: Variable,
    offset: i64,
}

pub fn anchor_addresses(module: &Module, code: CodeGeneration) {
    let platform = module.platform();
    let is_possible = Architecture::of(&platform).gains_by_anchoring && platform.elf
        && code.is_position_independent
        && code.is_small
        // GNU as cannot read the distances.
        && code.writes_object
        // GlobalISel takes them for addresses, and the program crashes.
        && !code.uses_global_isel
        && !cl_opt::is_given("global-isel")
        && !code.splits_functions
        && !SPLITTING_SETTINGS.into_iter().any(cl_opt::is_given);
    let has_counters = module.variables().any(is_counter_array);
    if !is_possible || !has_counters {
        return;
    }
    for (number, function) in module.functions().enumerate() {
        let mut by_bias: IndexMap<Instruction, Vec<Address>> = IndexMap::new();
        for (bias, address) in function
            .instructions()
            .filter_map(|sum| biased_address(module, sum))
        {
            by_bias.entry(bias).or_default().push(address);
        }
        by_bias.retain(|_, addresses| addresses.len() > 1);
        // The body of an `available_externally` function is not emitted.
        if !by_bias.is_empty() && function.linkage() != Linkage::AvailableExternally {
            anchor_function(module, function, number, by_bias);
        }
    }
}

fn is_counter_array(global: Variable) -> bool {
    let is_ours = COUNTER_SECTIONS
        .iter()
        .any(|name| global.is_in_section(name));
    is_ours
        && !global.is_declaration()
        && global.linkage() != Linkage::AvailableExternally
        && (global.is_local() || global.visibility() == GlobalVisibility::Hidden)
}

fn biased_address(module: &Module, sum: Instruction) -> Option<(Instruction, Address)> {
    if sum.get_opcode() != Opcode::Add {
        return None;
    }
    let (first, second) = (sum.int_operand(0)?, sum.int_operand(1)?);
    let (constant, bias) = if first.is_const() {
        (first, second)
    } else {
        (second, first)
    };
    let (array, offset) = module.variable_at(module.pointer_behind(constant)?)?;
    let bias = bias.as_instruction().filter(|bias| !bias.is_terminator())?;
    is_counter_array(array).then_some((bias, Address { sum, array, offset }))
}

fn anchor_function(
    module: &Module,
    function: Function,
    number: usize,
    by_bias: IndexMap<Instruction, Vec<Address>>,
) {
    // The function's own symbol may stand for another copy of it.
    let anchor = module.add_alias(format!("instrlower.anchor.{number}").as_bytes(), function);
    anchor.set_linkage(Linkage::Private);
    anchor.set_unnamed_addr();
    let mut distances: IndexMap<Variable, Int> = IndexMap::new();
    for (bias, addresses) in by_bias {
        let after_bias = match bias.get_opcode() {
            Opcode::Phi => bias.block().start(),
            _ => bias.get_next_instruction(),
        };
        let cursor = Cursor::before(module, after_bias.expect("the rest of the block"));
        let bias = Int::try_from(bias).expect("an integer");
        // Frozen, or the code generator would repeat the addition at every update.
        let base = cursor.freeze(cursor.add(bias, cursor.pointer_to_int(anchor.address())));
        for Address { sum, array, offset } in addresses {
            let name = format!("instrlower.distance.{number}.{}", distances.len());
            let distance = *(distances.entry(array)).or_insert_with(|| {
                module.link_time_constant(&name, module.distance(anchor, array))
            });
            let displacement = distance.const_add(module.i64(offset as u64));
            sum.replace_with(Cursor::before(module, sum).add(base, displacement));
            sum.erase_from_basic_block();
        }
    }
}
