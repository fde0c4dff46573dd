//! After link-time inlining, a function may hold several functions' loads of the bias, and their
//! claims. This leaves it one of each.

use indexmap::IndexMap;
use inkwell::values::InstructionOpcode as Opcode;
use instrlower_format::symbol;

use super::{BiasForm, load_biases};
use crate::ir::bias::{self, BiasedSection};
use crate::llvm::{
    Analyses, Cursor, Function, Instruction, InstructionExt, Module, Pipeline, ValueExt,
};

/// `clean_up` is to remove the branches around the claims that are gone.
pub fn reload_after_inlining(module: &Module, analyses: &Analyses, clean_up: &Pipeline) {
    let functions = find(module);
    for &instruction in functions.values().flatten() {
        // All give the bias, but for a claim that is a call.
        if instruction.is_used() {
            let cursor = Cursor::before(module, instruction);
            instruction.replace_with(bias::request(&cursor, BiasedSection::Counters));
        }
        instruction.erase_from_basic_block();
    }
    bias::resolve(module, |requests| {
        load_biases(module, requests, BiasForm::Optimised)
    });
    for &function in functions.keys() {
        analyses.invalidate(function);
        clean_up.run(function, analyses);
    }
}

/// Each function's loads and claims. A function is left out unless all of its loads are in sight,
/// since one that was missed would still need its claim.
fn find(module: &Module) -> IndexMap<Function, Vec<Instruction>> {
    let Some(claim) = module.function(symbol!(claim_slab)) else {
        return IndexMap::new();
    };
    let users = |name| module.variable(name).into_iter().flat_map(ValueExt::users);
    // The offset goes into an address, and into the `and` that tests the bias.
    let by_offset = (users(symbol!(bias_offset)).flat_map(ValueExt::users))
        .filter(|user| user.get_opcode() != Opcode::And);
    let mut found: IndexMap<Function, Vec<_>> = IndexMap::new();
    let mut unclear = Vec::new();
    for address in users(symbol!(thread_counter_bias)).chain(by_offset) {
        let loads = address.users();
        let is_address = matches!(address.get_opcode(), Opcode::Call | Opcode::GetElementPtr);
        if !is_address || loads.iter().any(|load| load.get_opcode() != Opcode::Load) {
            unclear.push(address.function());
        }
        found.entry(address.function()).or_default().extend(loads);
    }
    for function in unclear {
        found.swap_remove(&function);
    }
    found.retain(|function, _| !function.is_unsplit_coroutine());
    for call in claim.users() {
        if let Some(all) = found.get_mut(&call.function()) {
            all.push(call);
        }
    }
    found
}
