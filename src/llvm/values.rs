//! What inkwell lacks for values of any kind.

use std::{iter, slice};

use inkwell::llvm_sys::prelude::{LLVMUseRef, LLVMValueRef};
use inkwell::llvm_sys::{LLVMTypeKind, core as c};
use inkwell::values::AsValueRef;

use super::handles::{Instruction, Value};

pub trait ValueExt: AsValueRef + Copy {
    /// Names are bytes: they need not be UTF-8.
    fn name(self) -> Vec<u8> {
        read_name(self, <[u8]>::to_vec)
    }

    fn name_starts_with(self, prefix: &str) -> bool {
        read_name(self, |name| name.starts_with(prefix.as_bytes()))
    }

    fn rename(self, name: &[u8]) {
        // SAFETY: the value is live, and LLVM copies the name.
        unsafe { c::LLVMSetValueName2(self.as_value_ref(), name.as_ptr().cast(), name.len()) }
    }

    fn is_used(self) -> bool {
        // SAFETY: the value is live.
        !unsafe { c::LLVMGetFirstUse(self.as_value_ref()) }.is_null()
    }

    /// The instructions that use this value.
    fn users(self) -> Vec<Instruction> {
        // SAFETY: the value is live, and nothing changes its uses meanwhile.
        unsafe { using_instructions(self.as_value_ref()) }.collect()
    }

    /// Panics unless `other` is another value of the same type, and this is an instruction or both
    /// are globals.
    fn replace_with(self, other: impl AsValueRef) {
        let (old, new) = (self.as_value_ref(), other.as_value_ref());
        // SAFETY: both values are live, and the assertions are LLVM's conditions.
        unsafe {
            let is_global = |value| !c::LLVMIsAGlobalValue(value).is_null();
            assert!(old != new && c::LLVMTypeOf(old) == c::LLVMTypeOf(new));
            assert!(instruction(old).is_some() || (is_global(old) && is_global(new)));
            c::LLVMReplaceAllUsesWith(old, new);
        }
    }
}

impl<T: AsValueRef + Copy> ValueExt for T {}

/// `read` must not rename the value.
fn read_name<T>(value: impl AsValueRef, read: impl FnOnce(&[u8]) -> T) -> T {
    let mut length = 0;
    // SAFETY: the value is live, and LLVM returns `length` bytes at a non-null address.
    read(unsafe {
        let name = c::LLVMGetValueName2(value.as_value_ref(), &mut length);
        slice::from_raw_parts(name.cast(), length)
    })
}

pub(super) fn is_constant(value: impl AsValueRef) -> bool {
    // SAFETY: the value is live.
    unsafe { c::LLVMIsConstant(value.as_value_ref()) != 0 }
}

/// # Safety
/// `value` is live, and its uses do not change while the iterator is in use.
pub(super) unsafe fn using_instructions(value: LLVMValueRef) -> impl Iterator<Item = Instruction> {
    let non_null = |next: LLVMUseRef| (!next.is_null()).then_some(next);
    // SAFETY: the caller's promise.
    unsafe {
        iter::successors(non_null(c::LLVMGetFirstUse(value)), move |&current| {
            non_null(c::LLVMGetNextUse(current))
        })
        .filter_map(|current| instruction(c::LLVMGetUser(current)))
    }
}

/// # Safety
/// `value` is live or null.
pub(super) unsafe fn instruction(value: LLVMValueRef) -> Option<Instruction> {
    // SAFETY: the caller's promise, and the class is checked.
    unsafe { (!c::LLVMIsAInstruction(value).is_null()).then(|| Instruction::new(value)) }
}

/// An operand, if it is an integer or a pointer. inkwell panics on tokens and metadata.
///
/// # Safety
/// `user` is a live instruction or constant.
pub(super) unsafe fn operand(user: LLVMValueRef, index: u32) -> Option<Value> {
    use LLVMTypeKind::{LLVMIntegerTypeKind, LLVMPointerTypeKind};
    // SAFETY: the caller's promise, and the index is checked.
    unsafe {
        if i64::from(index) >= c::LLVMGetNumOperands(user).into() {
            return None;
        }
        let value = c::LLVMGetOperand(user, index);
        let kind = c::LLVMGetTypeKind(c::LLVMTypeOf(value));
        matches!(kind, LLVMIntegerTypeKind | LLVMPointerTypeKind).then(|| Value::new(value))
    }
}
