//! The plugin's half of option `threads`. `crates/runtime` is the other half.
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

use indexmap::IndexMap;
use inkwell::module::Linkage;
use inkwell::{GlobalVisibility, IntPredicate};

use crate::bias::{self, Region, Request};
use crate::llvm::{
    BlockExt, Cursor, Function, FunctionExt, GlobalExt, Instruction, InstructionExt, Int, Keeper,
    Module, ValueExt,
};

/// Sets both of the calling thread's biases. A link without the runtime fails with this name.
const CLAIM_SLAB: &str = "__instrlower_claim_slab__link_with_libinstrlower_rt_a";

/// The stock runtime's functions that must see every thread's counts.
const REDIRECTED: [&str; 5] = [
    "write_file",
    "dump",
    "reset_counters",
    "write_buffer",
    "set_filename",
];

/// Makes what the program says to the stock runtime reach ours.
pub fn redirect_runtime_calls(module: &Module) -> bool {
    let mut changed = pass_on_manual_writing(module);
    for name in REDIRECTED {
        let stock = module.get_function(&format!("__llvm_profile_{name}"));
        if let Some(stock) = stock.filter(|stock| stock.count_basic_blocks() == 0) {
            let ours = module.declare(&format!("__instrlower_{name}"), stock.get_type(), |ours| {
                // A weak reference stays weak.
                ours.set_linkage(stock.get_linkage());
                ours.as_global_value()
                    .set_visibility(GlobalVisibility::Hidden);
            });
            stock.replace_with(ours);
            stock.as_global_value().erase();
            changed = true;
        }
    }
    changed
}

/// A program that defines `__llvm_profile_runtime` writes its profile itself, and not at exit.
fn pass_on_manual_writing(module: &Module) -> bool {
    const FLAG: &str = "__instrlower_no_write_at_exit";
    let hook = module.get_global("__llvm_profile_runtime");
    let is_needed =
        hook.is_some_and(|hook| !hook.is_declaration()) && module.get_global(FLAG).is_none();
    if is_needed {
        let yes = module.context().i8_type().const_int(1, false);
        let flag = module.define(FLAG.as_bytes(), Linkage::WeakAny, yes);
        flag.set_constant(true);
        flag.set_visibility(GlobalVisibility::Hidden);
        module.keep(Keeper::CompilerAndLinker, &[flag]);
    }
    is_needed
}

pub fn load_biases(module: &Module, requests: &IndexMap<Function, Vec<Request>>) {
    let claims_on_entry = |function| requests.contains_key(&function) && !may_move(function);
    for (&function, requests) in requests {
        if may_move(function) {
            for request in requests {
                load_before(module, request.call, slice::from_ref(request), true);
            }
            continue;
        }
        let callers_have_claimed = function.as_global_value().is_local()
            && !function.is_address_taken()
            && (function.calls().iter()).all(|call| claims_on_entry(call.function()));
        let position = after_allocas(function);
        load_before(module, position, requests, !callers_have_claimed);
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

fn load_before(module: &Module, position: Instruction, requests: &[Request], may_be_unset: bool) {
    let mut counter_bias = load(&Cursor::before(module, position), Region::Counters);
    if may_be_unset {
        counter_bias = claim_if_unset(module, position, counter_bias);
    }
    bias::answer(requests, |region| match region {
        Region::Counters => counter_bias,
        Region::Bitmaps => load(&Cursor::before(module, position), region),
    });
}

fn claim_if_unset(module: &Module, position: Instruction, bias: Int) -> Int {
    let first_block = position.block();
    let is_unset = Cursor::before(module, position).compare(IntPredicate::EQ, bias, module.i64(0));
    let claim = position.insert_if(is_unset, true);
    let cursor = Cursor::before(module, claim);
    call_claim_slab(&cursor);
    let claimed = load(&cursor, Region::Counters);

    let rest = position.block().start().expect("the rest of the block");
    let merged = Cursor::before(module, rest).phi(bias.get_type().into(), "profc_bias.set");
    merged.add_incoming(&[(&bias, first_block), (&claimed, claim.block())]);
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

/// The callee preserves every register. A real call would still make each function set up
/// a frame on entry, so the call is hidden in assembly, which steps over the red zone itself.
fn call_claim_slab(cursor: &Cursor) {
    let kind = cursor.module.context().void_type().fn_type(&[], false);
    let claim = cursor.module.declare(CLAIM_SLAB, kind, |claim| {
        claim
            .as_global_value()
            .set_visibility(GlobalVisibility::Hidden);
    });
    cursor.assembly(
        "addq $$-128, %rsp; call ${0:P}; subq $$-128, %rsp",
        "X,~{flags},~{memory}",
        claim.as_global_value().as_pointer_value(),
    );
}
