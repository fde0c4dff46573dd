//! The claim: the call by which a thread asks our runtime for its own counters, and so its biases.

use inkwell::GlobalVisibility;
use inkwell::attributes::AttributeLoc;
use inkwell::llvm_sys::LLVMCallConv;
use inkwell::module::Linkage;
use instrlower_format::symbol;

use crate::config::x86_64::BiasAssembly;
use crate::llvm::{ComdatKind, Cursor, Function, Int, Module, UsedList};

const CONVENTION: LLVMCallConv = LLVMCallConv::LLVMPreserveMostCallConv;

pub fn call(cursor: &Cursor) {
    let call = cursor.call(declare(cursor.module), &[]);
    call.set_call_convention(CONVENTION as u32);
}

/// Enters it where the code generator cannot see a call, and gives the counter bias. A call that it
/// could see would make every function set up a frame on entry.
pub fn jump(cursor: &Cursor, assembly: &BiasAssembly) -> Int {
    cursor.assembly(assembly.claim, declare(cursor.module).address())
}

/// Makes the link fail unless it has a runtime that understands this object, whichever of the
/// object's functions the linker discards.
pub fn require_runtime(module: &Module) {
    const NAME: &str = "__instrlower_runtime_user";
    if module.variable(NAME).is_none() {
        let claim = declare(module).address();
        let user = module.define(NAME.as_bytes(), Linkage::LinkOnceODR, claim);
        user.set_constant();
        user.set_visibility(GlobalVisibility::Hidden);
        user.join_comdat(NAME.as_bytes(), ComdatKind::Any);
        module.append_to(UsedList::Used, [user]);
    }
}

fn declare(module: &Module) -> Function {
    let kind = module.context().void_type().fn_type(&[], false);
    module.declare(symbol!(claim_slab), kind, |callee| {
        callee.set_calling_convention(CONVENTION);
        callee.set_visibility(GlobalVisibility::Hidden);
        // Without the last, DataFlowSanitizer would rename it.
        for name in ["cold", "nounwind", "disable_sanitizer_instrumentation"] {
            callee.add_attribute(AttributeLoc::Function, module.attribute(name));
        }
    })
}
