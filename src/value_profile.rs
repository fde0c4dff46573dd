//! Hands a profiled value to the stock runtime, which keeps the lists.
//!
//! ```llvm
//! call void @llvm.instrprof.value.profile(ptr @__profn_foo, i64 7, i64 %target, i32 0, i32 2)
//! ; becomes
//! call void @__llvm_profile_instrument_target(i64 %target, ptr @__profd_foo, i32 2)
//! ```

use inkwell::attributes::AttributeLoc;
use inkwell::values::CallSiteValue;

use crate::llvm::{Global, Instruction, InstructionExt, Int, Module, Platform};

const MEMORY_OPERATION_SIZE: usize = 1;
const SITE_PARAMETER: AttributeLoc = AttributeLoc::Param(2);

pub struct Sample {
    pub value: Int,
    pub kind: usize,
    pub data: Global,
    pub site: u32,
}

pub fn record(module: &Module, platform: &Platform, intrinsic: Instruction, sample: Sample) {
    let name = match sample.kind {
        // This one first rounds the size to its range.
        MEMORY_OPERATION_SIZE => "__llvm_profile_instrument_memop",
        _ => "__llvm_profile_instrument_target",
    };
    let arguments = [
        sample.value.into(),
        sample.data.as_pointer_value().into(),
        module.i32(sample.site).into(),
    ];
    let parameters = arguments.map(|value: crate::llvm::Value| value.get_type().into());
    let kind = module.context().void_type().fn_type(&parameters, false);
    let callee = module.declare(name, kind, |_| {});
    // Inside a Windows exception handler, a call without its funclet bundle is deleted.
    let call = intrinsic.call_with_same_bundles(callee, &arguments);

    let extension = match platform {
        _ if platform.extends_i32_with_zeros => module.attribute("zeroext"),
        _ if platform.extends_i32_with_sign => module.attribute("signext"),
        _ => return,
    };
    callee.add_attribute(SITE_PARAMETER, extension);
    let call = CallSiteValue::try_from(call).expect("a call");
    call.add_attribute(SITE_PARAMETER, extension);
}
