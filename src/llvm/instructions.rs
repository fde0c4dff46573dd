//! What inkwell lacks for instructions.

use std::cell::Cell;
use std::ptr;

use inkwell::attributes::Attribute;
use inkwell::llvm_sys::{LLVMAttributeFunctionIndex, core as c};
use inkwell::values::{AsValueRef, InstructionOpcode as Opcode};

use super::handles::{Block, Function, Global, Instruction, Int, Pointer, Value};
use super::shim::{self, Callback};
use super::values::{instruction, operand};

pub trait InstructionExt: Copy {
    fn block(self) -> Block;
    fn function(self) -> Function;
    fn operand(self, index: u32) -> Option<Value>;
    fn int_operand(self, index: u32) -> Option<Int> {
        self.operand(index)?.try_into().ok()
    }
    fn pointer_operand(self, index: u32) -> Option<Pointer> {
        self.operand(index)?.try_into().ok()
    }
    /// The operands that are instructions, of whatever type.
    fn instruction_operands(self) -> Vec<Instruction>;
    /// A call, invoke or callbr.
    fn is_call(self) -> bool;
    /// The function that this calls directly, if it is a call.
    fn callee(self) -> Option<Function>;
    /// As [`Self::callee`], but it may also be an alias or an `ifunc`.
    fn called_global(self) -> Option<Global>;
    /// Panics unless this calls a function of the same type, directly or through aliases.
    fn set_callee(self, callee: Function);
    /// Whether this is a call that has the attribute, itself or through its callee.
    fn call_has_attribute(self, name: &str) -> bool;
    /// Whether this is a call whose attributes say that it returns, and does not unwind.
    fn is_promised_to_return(self) -> bool {
        self.call_has_attribute("willreturn") && self.call_has_attribute("nounwind")
    }
    /// Nothing may come between such a call and the return.
    fn is_must_tail_call(self) -> bool;
    fn remove_call_attribute(self, name: &str);
    /// The text, if this is inline assembly.
    fn assembly(self) -> Option<String>;
    fn is_assembly_without_effects(self) -> bool;
    /// Debug information or a lifetime note: it emits no code.
    fn is_annotation(self) -> bool;
    /// Whether running it where it did not run before can do no harm.
    fn is_speculatable(self) -> bool;
    fn is_static_alloca(self) -> bool;
    /// The width of the number, or of the vector's numbers, that this makes or stores.
    fn scalar_bits(self) -> Option<u32>;
    fn move_before(self, position: Instruction);
    fn move_metadata_to(self, other: Instruction, kind: &str);
    /// Moves this and all after it to a new block, which the old one jumps to.
    fn split_block(self) -> Block;
    /// Splits the block here, and returns the end of a new block that runs if `condition` holds.
    fn insert_if(self, condition: Int, rarely: bool) -> Instruction;
}

impl InstructionExt for Instruction {
    fn block(self) -> Block {
        self.get_parent().expect("an instruction in a block")
    }

    fn function(self) -> Function {
        let parent = self.block().get_parent().expect("a block in a function");
        // SAFETY: the function is live.
        unsafe { Function::cast(parent.as_value_ref()) }.expect("a function")
    }

    fn operand(self, index: u32) -> Option<Value> {
        // SAFETY: the instruction is live.
        unsafe { operand(self.as_value_ref(), index) }
    }

    fn instruction_operands(self) -> Vec<Instruction> {
        // SAFETY: the instruction is live, and each index is in range.
        let operand = |index| unsafe { instruction(c::LLVMGetOperand(self.as_value_ref(), index)) };
        (0..self.get_num_operands()).filter_map(operand).collect()
    }

    fn is_call(self) -> bool {
        matches!(
            self.get_opcode(),
            Opcode::Call | Opcode::Invoke | Opcode::CallBr
        )
    }

    fn callee(self) -> Option<Function> {
        if !self.is_call() {
            return None;
        }
        // SAFETY: it is a live call.
        unsafe { Function::cast(c::LLVMGetCalledValue(self.as_value_ref())) }
    }

    fn called_global(self) -> Option<Global> {
        if !self.is_call() {
            return None;
        }
        // SAFETY: it is a live call.
        unsafe { Global::cast(c::LLVMGetCalledValue(self.as_value_ref())) }
    }

    fn set_callee(self, callee: Function) {
        let old = self.called_global().and_then(Global::aliased_function);
        assert!(old.is_some_and(|old| old.signature() == callee.signature()));
        // The callee is a call's last operand.
        self.set_operand(self.get_num_operands() - 1, callee.address());
    }

    fn call_has_attribute(self, name: &str) -> bool {
        let kind = Attribute::get_named_enum_kind_id(name);
        // SAFETY: only a call is asked.
        self.is_call() && unsafe { shim::instrlower_call_has_attribute(self.as_value_ref(), kind) }
    }

    fn is_must_tail_call(self) -> bool {
        // SAFETY: only a call is asked.
        self.is_call() && unsafe { shim::instrlower_is_must_tail_call(self.as_value_ref()) }
    }

    fn remove_call_attribute(self, name: &str) {
        assert!(self.is_call());
        let (call, kind) = (self.as_value_ref(), Attribute::get_named_enum_kind_id(name));
        // SAFETY: it is a live call.
        unsafe { c::LLVMRemoveCallSiteEnumAttribute(call, LLVMAttributeFunctionIndex, kind) }
    }

    fn assembly(self) -> Option<String> {
        if !self.is_call() {
            return None;
        }
        let assembly = Cell::new(None);
        let receive = Callback::new(|_, text, _| {
            assembly.set(Some(String::from_utf8_lossy(text).into_owned()));
            true
        });
        // SAFETY: it is a live call, and the shim drops the callback before returning.
        unsafe { shim::instrlower_assembly(self.as_value_ref(), receive) };
        assembly.into_inner()
    }

    fn is_assembly_without_effects(self) -> bool {
        // SAFETY: only a call is asked.
        self.is_call()
            && unsafe { shim::instrlower_is_assembly_without_effects(self.as_value_ref()) }
    }

    fn is_annotation(self) -> bool {
        // SAFETY: the instruction is live.
        unsafe { shim::instrlower_is_annotation(self.as_value_ref()) }
    }

    fn is_speculatable(self) -> bool {
        // SAFETY: the instruction is live.
        unsafe { shim::instrlower_is_speculatable(self.as_value_ref()) }
    }

    fn is_static_alloca(self) -> bool {
        // SAFETY: only an alloca is asked.
        self.get_opcode() == Opcode::Alloca
            && unsafe { shim::instrlower_is_static_alloca(self.as_value_ref()) }
    }

    fn move_before(self, position: Instruction) {
        assert_ne!(self, position);
        // SAFETY: both instructions are live, and differ.
        unsafe { shim::instrlower_move_before(self.as_value_ref(), position.as_value_ref()) }
    }

    fn scalar_bits(self) -> Option<u32> {
        let is_store = self.get_opcode() == Opcode::Store;
        // SAFETY: the instruction is live, and a store's first operand is its value.
        let bits = unsafe {
            let this = self.as_value_ref();
            shim::instrlower_scalar_bits(if is_store {
                c::LLVMGetOperand(this, 0)
            } else {
                this
            })
        };
        (bits != 0).then_some(bits)
    }

    fn move_metadata_to(self, other: Instruction, kind: &str) {
        let kind = self.block().get_context().get_kind_id(kind);
        let (from, to) = (self.as_value_ref(), other.as_value_ref());
        // SAFETY: both instructions are live, and null stands for no metadata.
        unsafe {
            c::LLVMSetMetadata(to, kind, c::LLVMGetMetadata(from, kind));
            c::LLVMSetMetadata(from, kind, ptr::null_mut());
        }
    }

    fn split_block(self) -> Block {
        assert_ne!(self.get_opcode(), Opcode::Phi);
        // SAFETY: the instruction is live and no phi, and the result is a block.
        unsafe { Block::new(shim::instrlower_split_block(self.as_value_ref())) }.expect("a block")
    }

    fn insert_if(self, condition: Int, rarely: bool) -> Instruction {
        assert!(self.get_opcode() != Opcode::Phi && condition.get_type().get_bit_width() == 1);
        // SAFETY: both values are live and were checked, and the result is the new block's branch.
        unsafe {
            let (condition, before) = (condition.as_value_ref(), self.as_value_ref());
            Instruction::new(shim::instrlower_insert_if(condition, before, rarely))
        }
    }
}
