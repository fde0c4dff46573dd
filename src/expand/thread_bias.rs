//! Loads a thread's own bias, which `crates/runtime` sets when the thread first counts.
//!
//! ```llvm
//! entry:
//!   %0 = call ptr @llvm.threadlocal.address.p0(ptr @__instrlower_counter_bias)
//!   %profc_bias = load i64, ptr %0
//!   %1 = icmp eq i64 %profc_bias, 0
//!   br i1 %1, label %claim, label %counting
//! claim:
//!   call void asm sideeffect "... jmp ...", "..."(ptr @__instrlower_claim_slab__...)
//!   ; ... and load the bias again
//! ```

use std::slice;

use indexmap::IndexSet;
use inkwell::IntPredicate;
use inkwell::values::InstructionOpcode;
use instrlower_format::symbol;

use crate::ir::bias::{self, BiasedSection, Request, Requests};
use crate::ir::claim::{self, ClaimForm};
use crate::llvm::{
    Analyses, BlockExt, Cursor, Function, Instruction, InstructionExt, Int, Module, Pipeline,
    ValueExt,
};

pub fn load_biases(module: &Module, requests: &Requests, claim: ClaimForm) {
    let claims_on_entry =
        |function| requests.contains_key(&function) && !may_change_thread(function);
    for (&function, requests) in requests {
        if may_change_thread(function) {
            for request in requests {
                load_before(module, request.call, slice::from_ref(request), Some(claim));
            }
            continue;
        }
        let callers_have_claimed = function.is_local()
            && !function.is_address_taken()
            && (function.calls().iter()).all(|call| claims_on_entry(call.function()));
        let position = after_allocas(function);
        load_before(
            module,
            position,
            requests,
            (!callers_have_claimed).then_some(claim),
        );
    }
}

/// A coroutine that has not been split may be on another thread after any suspension.
fn may_change_thread(function: Function) -> bool {
    function.has_attribute("presplitcoroutine")
}

/// Gathers the frame's variables at the top, where they stay when the entry block is split.
fn after_allocas(function: Function) -> Instruction {
    let entry = function.entry_block();
    let (allocas, others): (Vec<_>, Vec<_>) =
        (entry.get_instructions()).partition(|instruction| instruction.is_static_alloca());
    for alloca in allocas {
        alloca.move_before(others[0]);
    }
    others[0]
}

fn load_before(
    module: &Module,
    position: Instruction,
    requests: &[Request],
    claim: Option<ClaimForm>,
) {
    let mut counter_bias = load(&Cursor::before(module, position), BiasedSection::Counters);
    if let Some(claim) = claim {
        counter_bias = claim_if_unset(module, position, counter_bias, claim);
    }
    bias::answer(requests, |section| match section {
        BiasedSection::Counters => counter_bias,
        BiasedSection::Bitmaps => load(&Cursor::before(module, position), section),
    });
}

fn claim_if_unset(module: &Module, position: Instruction, bias: Int, claim: ClaimForm) -> Int {
    let first_block = position.block();
    let is_unset = Cursor::before(module, position).compare(IntPredicate::EQ, bias, module.i64(0));
    let slow_path = position.insert_if(is_unset, true);
    let cursor = Cursor::before(module, slow_path);
    claim::emit(&cursor, claim);
    let claimed = load(&cursor, BiasedSection::Counters);

    let rest = position.block().start().expect("the rest of the block");
    let merged = Cursor::before(module, rest).phi(bias.get_type().into(), "profc_bias.set");
    merged.add_incoming(&[(&bias, first_block), (&claimed, slow_path.block())]);
    merged.as_basic_value().into_int_value()
}

fn load(cursor: &Cursor, section: BiasedSection) -> Int {
    let module = cursor.module;
    let (pointer, word) = (module.pointer_type(), module.context().i64_type());
    let kind = pointer.fn_type(&[pointer.into()], false);
    let locate = module.declare("llvm.threadlocal.address.p0", kind, |_| {});
    let variable = section.thread_variable(module).address();
    let address = cursor.call_for_value(locate, &[variable.into()]);
    cursor.load(word, address.into_pointer_value(), section.value_name())
}

/// After link-time inlining, a function may hold several functions' loads and claims. This leaves
/// it one of each. `clean_up` is to remove the branches around the claims that are gone.
pub fn reload_after_inlining(module: &Module, analyses: &Analyses, clean_up: &Pipeline) {
    let functions = unload_biases(module);
    bias::resolve(module, |requests| {
        load_biases(module, requests, ClaimForm::Assembly)
    });
    for function in functions {
        analyses.invalidate(function);
        clean_up.run(function, analyses);
    }
}

/// Turns the loads back into requests, and removes the claims. Returns the functions that changed.
fn unload_biases(module: &Module) -> IndexSet<Function> {
    let mut changed = IndexSet::new();
    let bias = module.variable(symbol!(thread_counter_bias));
    let (Some(claim), Some(bias)) = (module.function(symbol!(claim_slab)), bias) else {
        return changed;
    };
    for load in bias.users().into_iter().flat_map(ValueExt::users) {
        if load.get_opcode() == InstructionOpcode::Load && !may_change_thread(load.function()) {
            changed.insert(load.function());
            load.replace_with(bias::request(
                &Cursor::before(module, load),
                BiasedSection::Counters,
            ));
            load.erase_from_basic_block();
        }
    }
    for call in claim.users() {
        if changed.contains(&call.function()) {
            call.erase_from_basic_block();
        }
    }
    changed
}
