//! Loads a thread's own bias, which `crates/runtime` sets when the thread first counts.
//!
//! ```llvm
//! entry:
//!   %0 = call ptr @llvm.threadlocal.address.p0(ptr @__instrlower_counter_bias)
//!   %profc_bias = load i64, ptr %0
//!   %1 = icmp eq i64 %profc_bias, 0
//!   br i1 %1, label %claim, label %counting
//! claim:
//!   call void asm sideeffect "... call $0 ...", "..."(ptr @__instrlower_claim_slab__...)
//!   ; ... and load the bias again
//! ```

use std::slice;

use indexmap::IndexSet;
use inkwell::attributes::AttributeLoc;
use inkwell::llvm_sys::LLVMCallConv;
use inkwell::module::Linkage;
use inkwell::values::InstructionOpcode;
use inkwell::{GlobalVisibility, IntPredicate};
use instrlower_format::symbol;

use crate::arch::Architecture;
use crate::bias::{self, Region, Request, Requests};
use crate::llvm::{
    BlockExt, Comdat, Cursor, Function, FunctionExt, GlobalExt, Instruction, InstructionExt, Int,
    Keeper, Module, ValueExt,
};

/// Sets both of the calling thread's biases.
const CLAIM_SLAB: &str = symbol!(claim_slab);
const PRESERVE_MOST: u32 = LLVMCallConv::LLVMPreserveMostCallConv as u32;

/// Makes the link fail unless it has a runtime that understands this object, whichever of the
/// object's functions the linker discards.
pub fn require_runtime(module: &Module) {
    const NAME: &str = "__instrlower_runtime_user";
    if module.get_global(NAME).is_none() {
        let claim = declare_claim_slab(module).as_global_value();
        let user = module.define(
            NAME.as_bytes(),
            Linkage::LinkOnceODR,
            claim.as_pointer_value(),
        );
        user.set_constant(true);
        user.set_visibility(GlobalVisibility::Hidden);
        user.join_comdat(NAME.as_bytes(), Comdat::KeepOne);
        module.keep(Keeper::CompilerAndLinker, &[user]);
    }
}

/// The functions that the loader may run before thread-locals work: resolvers, and what they call.
pub fn run_by_the_loader(module: &Module) -> IndexSet<Function> {
    let mut functions: IndexSet<_> = module.resolvers().into_iter().collect();
    let mut next = 0;
    while let Some(&function) = functions.get_index(next) {
        next += 1;
        functions.extend(function.instructions().filter_map(Instruction::callee));
    }
    functions
}

/// How a function calls the runtime.
#[derive(Clone, Copy)]
pub enum Claim {
    /// From inline assembly, where the architecture has such a form.
    Hidden,
    /// By a `preserve_most` call. ThinLTO inlines nothing with assembly into other units.
    Importable,
}

pub fn load_biases(module: &Module, requests: &Requests, claim: Claim) {
    let claims_on_entry = |function| requests.contains_key(&function) && !may_move(function);
    for (&function, requests) in requests {
        if may_move(function) {
            for request in requests {
                load_before(module, request.call, slice::from_ref(request), Some(claim));
            }
            continue;
        }
        let callers_have_claimed = function.as_global_value().is_local()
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

/// A coroutine that is still in one piece may be on another thread after any suspension.
fn may_move(function: Function) -> bool {
    function.has_attribute("presplitcoroutine")
}

/// Gathers the frame's variables at the top, where they stay when the entry block is split.
fn after_allocas(function: Function) -> Instruction {
    let entry = function.get_first_basic_block().expect("a body");
    let (allocas, others): (Vec<_>, Vec<_>) =
        (entry.get_instructions()).partition(|instruction| instruction.is_static_alloca());
    for alloca in allocas {
        alloca.move_before(others[0]);
    }
    others[0]
}

fn load_before(module: &Module, position: Instruction, requests: &[Request], claim: Option<Claim>) {
    let mut counter_bias = load(&Cursor::before(module, position), Region::Counters);
    if let Some(claim) = claim {
        counter_bias = claim_if_unset(module, position, counter_bias, claim);
    }
    bias::answer(requests, |region| match region {
        Region::Counters => counter_bias,
        Region::Bitmaps => load(&Cursor::before(module, position), region),
    });
}

fn claim_if_unset(module: &Module, position: Instruction, bias: Int, claim: Claim) -> Int {
    let first_block = position.block();
    let is_unset = Cursor::before(module, position).compare(IntPredicate::EQ, bias, module.i64(0));
    let slow_path = position.insert_if(is_unset, true);
    let cursor = Cursor::before(module, slow_path);
    call_claim_slab(&cursor, claim);
    let claimed = load(&cursor, Region::Counters);

    let rest = position.block().start().expect("the rest of the block");
    let merged = Cursor::before(module, rest).phi(bias.get_type().into(), "profc_bias.set");
    merged.add_incoming(&[(&bias, first_block), (&claimed, slow_path.block())]);
    merged.as_basic_value().into_int_value()
}

fn load(cursor: &Cursor, region: Region) -> Int {
    let module = cursor.module;
    let (pointer, word) = (module.pointer_type(), module.context().i64_type());
    let kind = pointer.fn_type(&[pointer.into()], false);
    let locate = module.declare("llvm.threadlocal.address.p0", kind, |_| {});
    let variable = region.thread_variable(module).as_pointer_value();
    let address = cursor.call_for_value(locate, &[variable.into()]);
    cursor.load(word, address.into_pointer_value(), region.value_name())
}

fn declare_claim_slab(module: &Module) -> Function {
    let kind = module.context().void_type().fn_type(&[], false);
    module.declare(CLAIM_SLAB, kind, |callee| {
        callee.set_call_conventions(PRESERVE_MOST);
        callee
            .as_global_value()
            .set_visibility(GlobalVisibility::Hidden);
        for name in ["cold", "nounwind"] {
            callee.add_attribute(AttributeLoc::Function, module.attribute(name));
        }
    })
}

fn call_claim_slab(cursor: &Cursor, claim: Claim) {
    let callee = declare_claim_slab(cursor.module);
    match (
        claim,
        Architecture::of(&cursor.module.platform()).inline_claim,
    ) {
        (Claim::Hidden, Some(assembly)) => {
            cursor.assembly(assembly, callee.as_global_value().as_pointer_value());
        }
        _ => cursor.call(callee, &[]).set_call_convention(PRESERVE_MOST),
    }
}

/// After link-time inlining, a function may hold several functions' loads and claims. This turns
/// the loads back into requests and removes the claims. Returns the functions that it changed.
pub fn unload_biases(module: &Module) -> IndexSet<Function> {
    let mut changed = IndexSet::new();
    let bias = module.get_global(symbol!(thread_counter_bias));
    let (Some(claim), Some(bias)) = (module.get_function(CLAIM_SLAB), bias) else {
        return changed;
    };
    for load in bias.users().into_iter().flat_map(ValueExt::users) {
        if load.get_opcode() == InstructionOpcode::Load && !may_move(load.function()) {
            changed.insert(load.function());
            load.replace_with(bias::request(
                &Cursor::before(module, load),
                Region::Counters,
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
