//! Hands a profiled value to LLVM's runtime, which keeps the lists.
//!
//! ```llvm
//! call void @llvm.instrprof.value.profile(ptr @__profn_foo, i64 7, i64 %target, i32 0, i32 2)
//! ; becomes
//! call void @__llvm_profile_instrument_target(i64 %target, ptr @__profd_foo, i32 2)
//! ```

use inkwell::attributes::AttributeLoc;
use inkwell::values::CallSiteValue;

use super::value_sites::ValueKind;
use crate::llvm::{Cursor, Instruction, Int, Module, Platform, Value, Variable};

const SITE_PARAMETER: AttributeLoc = AttributeLoc::Param(2);

pub struct Sample {
    pub value: Int,
    pub kind: ValueKind,
    pub data: Variable,
    pub site: u32,
}

pub fn record(module: &Module, platform: &Platform, intrinsic: Instruction, sample: Sample) {
    let name = match sample.kind {
        // This one first rounds the size to its range.
        ValueKind::MemoryOperationSize => "__llvm_profile_instrument_memop",
        _ => "__llvm_profile_instrument_target",
    };
    let arguments = [
        sample.value.into(),
        sample.data.address().into(),
        module.i32(sample.site).into(),
    ];
    let parameters = arguments.map(|value: Value| value.get_type().into());
    let kind = module.context().void_type().fn_type(&parameters, false);
    let callee = module.declare(name, kind, |_| {});
    // Inside a Windows exception handler, a call without its funclet bundle is deleted.
    let call = Cursor::call_with_bundles_of(intrinsic, callee, &arguments);

    let extension = match platform {
        _ if platform.extends_i32_with_zeros => module.attribute("zeroext"),
        _ if platform.extends_i32_with_sign => module.attribute("signext"),
        _ => return,
    };
    callee.add_attribute(SITE_PARAMETER, extension);
    let call = CallSiteValue::try_from(call).expect("a call");
    call.add_attribute(SITE_PARAMETER, extension);
}
