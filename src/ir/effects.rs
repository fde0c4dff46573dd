//! What the optimiser is told of memory effects: little for our stand-ins, and no promise of
//! purity for a function that counts.

use indexmap::IndexSet;
use inkwell::attributes::{Attribute, AttributeLoc};

use crate::llvm::{Function, InstructionExt, Module, ValueExt};

const PURITY: [&str; 2] = ["memory", "speculatable"];

/// Access to memory that the program cannot name. The values are those of the `memory` attribute,
/// in which bits 2 and 3 stand for `inaccessiblemem`.
#[derive(Clone, Copy)]
pub enum HiddenState {
    Read = 0b0100,
    ReadWrite = 0b1100,
}

/// Describes a function that stands in for code which we emit later.
pub fn describe_stand_in(module: &Module, function: Function, state: HiddenState, cost: u32) {
    let add = |attribute| function.add_attribute(AttributeLoc::Function, attribute);
    add(module.attribute_with("memory", state as u64));
    for name in [
        "nocallback",
        "nofree",
        "nomerge",
        "nosync",
        "nounwind",
        "willreturn",
    ] {
        add(module.attribute(name));
    }
    add(inline_cost(module, cost));
}

/// What the inliner charges for a call, where one instruction costs 5.
pub fn inline_cost(module: &Module, cost: u32) -> Attribute {
    let context = module.context();
    context.create_string_attribute("call-inline-cost", &cost.to_string())
}

pub fn is_stand_in(function: Function) -> bool {
    function.name_starts_with("instrlower.")
}

/// Withdraws every promise that calls of these functions leave memory alone, whether the source
/// made it (`pure`, `const`) or the optimiser inferred it. Otherwise calls would be merged or
/// dropped along with their counts.
pub fn forget_purity(mut functions: IndexSet<Function>) {
    let mut next = 0;
    while let Some(&function) = functions.get_index(next) {
        next += 1;
        for name in PURITY {
            function.remove_attribute(name);
        }
        for call in function.calls() {
            PURITY
                .into_iter()
                .for_each(|name| call.remove_call_attribute(name));
            // A caller's promise covered this call too.
            if call.function().has_attribute("memory") {
                functions.insert(call.function());
            }
        }
    }
}
