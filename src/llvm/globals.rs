//! What inkwell lacks for variables and functions.

use std::cell::Cell;
use std::collections::HashSet;
use std::slice;

use inkwell::attributes::{Attribute, AttributeLoc};
use inkwell::llvm_sys::core as c;
use inkwell::module::Linkage;
use inkwell::values::AsValueRef;

use super::shim::{self, Callback, text};
use super::{
    Block, BlockExt, Function, Global, Instruction, InstructionExt, Int, Pointer, ValueExt,
};

/// What the linker does with section groups of one name.
#[derive(Clone, Copy, PartialEq)]
pub enum Comdat {
    KeepOne,
    KeepAll,
}

pub trait GlobalExt: Copy {
    fn is_local(self) -> bool;
    /// Whether it is sure to be found in the same executable or shared library.
    fn is_dso_local(self) -> bool;
    fn has_type_metadata(self) -> bool;
    fn join_comdat(self, name: &[u8], kind: Comdat);
    /// Lets a variable lie beyond the reach of 32-bit offsets.
    fn use_large_code_model(self);
    fn align_naturally(self);
    fn size_in_bytes(self) -> u64;
    /// A variable's name in profiles, which for a local one includes its source file.
    fn profile_name(self) -> Vec<u8>;
    /// The initializer's bytes, if it is a string.
    fn string(self) -> Option<Vec<u8>>;
    /// The initializer's elements, if it is an array of pointers.
    fn pointers(self) -> Vec<Pointer>;
    /// The constant address of one element of an array variable.
    fn element(self, index: Int) -> Pointer;
    /// Erases it unless something other than a dead constant refers to it.
    fn erase_if_unused(self);
    /// Erases it, leaving poison wherever it was used.
    fn erase(self);
}

impl GlobalExt for Global {
    fn is_local(self) -> bool {
        matches!(self.get_linkage(), Linkage::Private | Linkage::Internal)
    }

    fn is_dso_local(self) -> bool {
        // SAFETY: the global is live.
        unsafe { shim::instrlower_is_dso_local(self.as_value_ref()) }
    }

    fn has_type_metadata(self) -> bool {
        // SAFETY: the global is a live variable or function.
        unsafe { shim::instrlower_has_type_metadata(self.as_value_ref()) }
    }

    fn join_comdat(self, name: &[u8], kind: Comdat) {
        let deduplicate = kind == Comdat::KeepOne;
        // SAFETY: the global is a live variable or function, and LLVM copies the name.
        unsafe { shim::instrlower_set_comdat(self.as_value_ref(), text(name), deduplicate) }
    }

    fn use_large_code_model(self) {
        // SAFETY: the global is a live variable.
        unsafe { shim::instrlower_set_large_code_model(self.as_value_ref()) }
    }

    fn align_naturally(self) {
        // SAFETY: the global is a live variable.
        self.set_alignment(unsafe { shim::instrlower_abi_alignment(self.as_value_ref()) });
    }

    fn size_in_bytes(self) -> u64 {
        // SAFETY: the global is a live variable.
        unsafe { shim::instrlower_allocated_size(self.as_value_ref()) }
    }

    fn profile_name(self) -> Vec<u8> {
        let name = Cell::new(Vec::new());
        let receive = Callback::new(|_, text, _| name.replace(text.to_vec()).is_empty());
        // SAFETY: the global is a live variable, and the shim drops the callback before returning.
        unsafe { shim::instrlower_profile_name(self.as_value_ref(), receive) };
        name.into_inner()
    }

    fn string(self) -> Option<Vec<u8>> {
        // SAFETY: the initializer is read as a string only once it is known to be one.
        unsafe {
            let array = c::LLVMIsAConstantDataArray(c::LLVMGetInitializer(self.as_value_ref()));
            (!array.is_null() && c::LLVMIsConstantString(array) != 0).then(|| {
                let mut length = 0;
                let bytes = c::LLVMGetAsString(array, &mut length);
                slice::from_raw_parts(bytes.cast::<u8>(), length).to_vec()
            })
        }
    }

    fn pointers(self) -> Vec<Pointer> {
        // SAFETY: the initializer is read as an array only once it is known to be one.
        let array = unsafe { c::LLVMIsAConstantArray(c::LLVMGetInitializer(self.as_value_ref())) };
        if array.is_null() {
            return Vec::new();
        }
        (0..)
            .map_while(|index| super::instructions::operand(array, index))
            .filter_map(|value| value.try_into().ok())
            .collect()
    }

    fn element(self, index: Int) -> Pointer {
        let array = self.get_value_type().into_array_type();
        let indices = [index.get_type().const_zero(), index];
        // SAFETY: two indices suit a pointer to an array.
        unsafe { self.as_pointer_value().const_in_bounds_gep(array, &indices) }
    }

    fn erase_if_unused(self) {
        // SAFETY: the global is live.
        unsafe { shim::instrlower_drop_dead_users(self.as_value_ref()) };
        if !self.is_used() {
            self.erase();
        }
    }

    fn erase(self) {
        let global = self.as_value_ref();
        // SAFETY: the global is live, and has no users left when it goes.
        unsafe {
            // Metadata is no user. The call graph's may be left with null, but not with poison.
            if self.is_used() {
                c::LLVMReplaceAllUsesWith(global, c::LLVMGetPoison(c::LLVMTypeOf(global)));
            }
            shim::instrlower_erase_global(global);
        }
    }
}

pub trait FunctionExt: Copy {
    fn has_attribute(self, name: &str) -> bool;
    fn is_address_taken(self) -> bool;
    /// Every direct call of this function.
    fn calls(self) -> Vec<Instruction>;
    fn instructions(self) -> impl Iterator<Item = Instruction>;
    /// The reachable blocks, each before its successors except along the edges that close cycles.
    fn reverse_post_order(self) -> Vec<Block>;
    fn display_name(self) -> String;
}

impl FunctionExt for Function {
    fn has_attribute(self, name: &str) -> bool {
        let kind = Attribute::get_named_enum_kind_id(name);
        self.get_enum_attribute(AttributeLoc::Function, kind)
            .is_some()
    }

    fn is_address_taken(self) -> bool {
        // SAFETY: the function is live.
        unsafe { shim::instrlower_is_address_taken(self.as_value_ref()) }
    }

    fn calls(self) -> Vec<Instruction> {
        let mut calls = self.users();
        calls.retain(|call| call.callee() == Some(self));
        calls
    }

    fn instructions(self) -> impl Iterator<Item = Instruction> {
        self.get_basic_block_iter()
            .flat_map(Block::get_instructions)
    }

    fn reverse_post_order(self) -> Vec<Block> {
        let visit = |block: Block| (block, block.successors());
        let mut seen: HashSet<_> = self.get_first_basic_block().into_iter().collect();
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

    fn display_name(self) -> String {
        String::from_utf8_lossy(&self.name()).into_owned()
    }
}
