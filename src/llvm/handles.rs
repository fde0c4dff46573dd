//! Handles to what a module holds.
//!
//! inkwell has one type for all globals, whose methods corrupt memory when they meet the wrong
//! kind. Ours follow LLVM's classes, and each dereferences to its base class:
//!
//! ```text
//! Global ── GlobalObject ─┬─ Variable
//!                         └─ Function
//! ```

use std::ops::Deref;

use inkwell::llvm_sys::core as c;
use inkwell::llvm_sys::prelude::LLVMValueRef;
use inkwell::values::{AsValueRef, GlobalValue};

pub type Block = inkwell::basic_block::BasicBlock<'static>;
pub type Instruction = inkwell::values::InstructionValue<'static>;
pub type Int = inkwell::values::IntValue<'static>;
pub type IntType = inkwell::types::IntType<'static>;
pub type Pointer = inkwell::values::PointerValue<'static>;
pub type Value = inkwell::values::BasicValueEnum<'static>;

/// A variable, a function or an alias.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Global(GlobalValue<'static>);

impl Global {
    /// `None` if `value` is null or of another class.
    ///
    /// # Safety
    /// `value` is live or null.
    pub(super) unsafe fn cast(value: LLVMValueRef) -> Option<Self> {
        // SAFETY: the caller's promise, and the class is checked.
        unsafe { (!c::LLVMIsAGlobalValue(value).is_null()).then(|| Self(GlobalValue::new(value))) }
    }

    /// Which of its methods may be called depends on the class.
    pub(super) fn inkwell(self) -> GlobalValue<'static> {
        self.0
    }
}

// SAFETY: it is the reference that was wrapped.
unsafe impl AsValueRef for Global {
    fn as_value_ref(&self) -> LLVMValueRef {
        self.0.as_value_ref()
    }
}

macro_rules! subclass {
    ($(#[$doc:meta])* $name:ident of $base:ident if $is_a:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, Hash)]
        pub struct $name($base);

        impl $name {
            /// `None` if `value` is null or of another class.
            ///
            /// # Safety
            /// `value` is live or null.
            pub(super) unsafe fn cast(value: LLVMValueRef) -> Option<Self> {
                // SAFETY: the caller's promise. LLVM answers with `value` or null.
                unsafe { $base::cast(c::$is_a(value)).map(Self) }
            }
        }

        impl Deref for $name {
            type Target = $base;

            fn deref(&self) -> &$base {
                &self.0
            }
        }

        impl From<$name> for Global {
            fn from(handle: $name) -> Self {
                Self(handle.inkwell())
            }
        }

        // SAFETY: it is the reference that was wrapped.
        unsafe impl AsValueRef for $name {
            fn as_value_ref(&self) -> LLVMValueRef {
                self.0.as_value_ref()
            }
        }
    };
}

subclass! {
    /// A variable or a function.
    GlobalObject of Global if LLVMIsAGlobalObject
}
subclass! { Variable of GlobalObject if LLVMIsAGlobalVariable }
subclass! { Function of GlobalObject if LLVMIsAFunction }
