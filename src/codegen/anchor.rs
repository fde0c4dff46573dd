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
use inkwell::module::Linkage;

use crate::config::arch::Architecture;
use crate::ir::addresses::{self, Address};
use crate::llvm::{CodeGeneration, Function, Instruction, Int, Module, Variable, cl_opt};

/// These make the code generator move part of a function to another section.
const SPLITTING_SETTINGS: [&str; 2] = ["enable-split-machine-functions", "enable-machine-outliner"];

pub fn anchor_addresses(module: &Module, code: CodeGeneration) {
    let platform = module.platform();
    let gains = Architecture::of(&platform).gains_by_anchoring && code.is_position_independent;
    if !gains || !module.variables().any(addresses::is_counter_array) {
        return;
    }
    let has_distances = platform.elf
        && code.is_small
        // GNU as cannot read the distances.
        && code.writes_object
        // GlobalISel takes them for addresses, and the program crashes.
        && !code.uses_global_isel
        && !cl_opt::is_given("global-isel")
        && !code.splits_functions
        && !SPLITTING_SETTINGS.into_iter().any(cl_opt::is_given);
    for (number, function) in module.functions().enumerate() {
        let mut by_bias = addresses::by_bias(module, function);
        by_bias.retain(|&bias, all| !addresses::anchor_on_array(module, bias, all));
        // The body of an `available_externally` function is not emitted.
        let is_emitted = function.linkage() != Linkage::AvailableExternally;
        if has_distances && is_emitted && !by_bias.is_empty() {
            anchor_on_function(module, function, number, by_bias);
        }
    }
}

fn anchor_on_function(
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
        let base = addresses::base(module, bias, anchor.address());
        for address in addresses {
            let name = format!("instrlower.distance.{number}.{}", distances.len());
            let distance = *(distances.entry(address.array)).or_insert_with(|| {
                module.link_time_constant(&name, module.distance(anchor, address.array))
            });
            address.rebase(module, base, distance);
        }
    }
}
