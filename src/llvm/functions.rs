//! The methods of functions.

use std::collections::HashSet;
use std::ptr;

use inkwell::attributes::{Attribute, AttributeLoc};
use inkwell::llvm_sys::LLVMCallConv;
use inkwell::llvm_sys::comdat::LLVMSetComdat;
use inkwell::module::Linkage;
use inkwell::types::FunctionType;
use inkwell::values::{AsValueRef, FunctionValue};

use super::blocks::BlockExt;
use super::handles::{Block, Function, Instruction};
use super::instructions::InstructionExt;
use super::shim;
use super::values::ValueExt;

impl Function {
    pub(super) fn function_value(self) -> FunctionValue<'static> {
        // SAFETY: it is a live function.
        unsafe { FunctionValue::new(self.as_value_ref()) }.expect("a function")
    }

    pub fn display_name(self) -> String {
        String::from_utf8_lossy(&self.name()).into_owned()
    }

    pub fn signature(self) -> FunctionType<'static> {
        self.function_value().get_type()
    }

    pub fn is_intrinsic(self) -> bool {
        self.function_value().get_intrinsic_id() != 0
    }

    pub fn set_calling_convention(self, convention: LLVMCallConv) {
        self.function_value()
            .set_call_conventions(convention as u32);
    }

    pub fn has_attribute(self, name: &str) -> bool {
        let kind = Attribute::get_named_enum_kind_id(name);
        let attribute = self
            .function_value()
            .get_enum_attribute(AttributeLoc::Function, kind);
        attribute.is_some()
    }

    /// A coroutine that is still one function. It may resume on another thread after any suspension.
    pub fn is_unsplit_coroutine(self) -> bool {
        self.has_attribute("presplitcoroutine")
    }

    pub fn add_attribute(self, place: AttributeLoc, attribute: Attribute) {
        self.function_value().add_attribute(place, attribute);
    }

    pub fn remove_attribute(self, name: &str) {
        let kind = Attribute::get_named_enum_kind_id(name);
        self.function_value()
            .remove_enum_attribute(AttributeLoc::Function, kind);
    }

    pub fn is_address_taken(self) -> bool {
        // SAFETY: the function is live.
        unsafe { shim::instrlower_is_address_taken(self.as_value_ref()) }
    }

    /// Whether a `blockaddress` names one of its blocks, as for a computed `goto`.
    pub fn has_address_taken_block(self) -> bool {
        // SAFETY: the function is live.
        unsafe { shim::instrlower_has_address_taken_block(self.as_value_ref()) }
    }

    /// Whether LLVM knows its name and type as those of a C or C++ library's function.
    pub fn is_library_function(self) -> bool {
        // SAFETY: the function is live. LLVM must not be asked about an intrinsic.
        !self.is_intrinsic() && unsafe { shim::instrlower_is_library_function(self.as_value_ref()) }
    }

    /// Adds a copy that only this module sees, after all other functions.
    pub fn local_copy(self) -> Self {
        assert!(!self.is_declaration() && !self.has_address_taken_block());
        // SAFETY: the function is live and has a body, and a function may have no comdat.
        let copy = unsafe {
            let copy = shim::instrlower_clone_function(self.as_value_ref());
            LLVMSetComdat(copy, ptr::null_mut());
            Self::cast(copy).expect("a function")
        };
        copy.set_linkage(Linkage::Internal);
        copy
    }

    /// Every direct call of this function.
    pub fn calls(self) -> Vec<Instruction> {
        let mut calls = self.users();
        calls.retain(|call| call.callee() == Some(self));
        calls
    }

    /// The entry block comes first.
    pub fn blocks(self) -> impl Iterator<Item = Block> {
        self.function_value().get_basic_block_iter()
    }

    /// Panics if the function is only declared.
    pub fn entry_block(self) -> Block {
        self.blocks().next().expect("a body")
    }

    pub fn instructions(self) -> impl Iterator<Item = Instruction> {
        self.blocks().flat_map(Block::get_instructions)
    }

    /// The reachable blocks, each before its successors except along the edges that close cycles.
    pub fn reverse_post_order(self) -> Vec<Block> {
        let visit = |block: Block| (block, block.successors());
        let mut seen: HashSet<_> = self.blocks().take(1).collect();
        let mut stack: Vec<_> = seen.iter().copied().map(visit).collect();
        let mut order = Vec::new();
        while let Some((block, successors)) = stack.last_mut() {
            match successors.pop() {
                Some(next) if seen.insert(next) => stack.push(visit(next)),
                Some(_) => {}
                None => {
                    order.push(*block);
                    stack.pop();
                }
            }
        }
        order.reverse();
        order
    }
}
