//! What inkwell lacks for values, instructions and blocks.

use std::{iter, ptr, slice};

use inkwell::attributes::Attribute;
use inkwell::llvm_sys::prelude::{LLVMUseRef, LLVMValueRef};
use inkwell::llvm_sys::{LLVMAttributeFunctionIndex, LLVMTypeKind, core as c};
use inkwell::values::{AsValueRef, InstructionOpcode as Opcode};

use super::shim;
use super::{Block, Function, Instruction, Int, Pointer, Value};

pub trait ValueExt: AsValueRef + Copy {
    /// Names are bytes: they need not be UTF-8.
    fn name(self) -> Vec<u8> {
        let mut length = 0;
        // SAFETY: the value is live, and LLVM returns `length` bytes at a non-null address.
        unsafe {
            let name = c::LLVMGetValueName2(self.as_value_ref(), &mut length);
            slice::from_raw_parts(name.cast::<u8>(), length).to_vec()
        }
    }

    fn rename(self, name: &[u8]) {
        // SAFETY: the value is live, and LLVM copies the name.
        unsafe { c::LLVMSetValueName2(self.as_value_ref(), name.as_ptr().cast(), name.len()) }
    }

    fn is_used(self) -> bool {
        users(self.as_value_ref()).next().is_some()
    }

    /// The instructions that use this value.
    fn users(self) -> Vec<Instruction> {
        users(self.as_value_ref()).filter_map(instruction).collect()
    }

    /// `other` must have the same type.
    fn replace_with(self, other: impl AsValueRef) {
        // SAFETY: both values are live.
        unsafe { c::LLVMReplaceAllUsesWith(self.as_value_ref(), other.as_value_ref()) }
    }
}

impl<T: AsValueRef + Copy> ValueExt for T {}

fn users(value: LLVMValueRef) -> impl Iterator<Item = LLVMValueRef> {
    let non_null = |next: LLVMUseRef| (!next.is_null()).then_some(next);
    // SAFETY: the value is live, and callers finish walking its uses before they change any.
    unsafe {
        iter::successors(non_null(c::LLVMGetFirstUse(value)), move |&current| {
            non_null(c::LLVMGetNextUse(current))
        })
        .map(|current| c::LLVMGetUser(current))
    }
}

fn instruction(value: LLVMValueRef) -> Option<Instruction> {
    // SAFETY: the value is live or null, and is wrapped only if it is an instruction.
    unsafe { (!c::LLVMIsAInstruction(value).is_null()).then(|| Instruction::new(value)) }
}

/// An operand, if it is an integer or a pointer. inkwell panics on tokens and metadata.
pub(super) fn operand(user: LLVMValueRef, index: u32) -> Option<Value> {
    use LLVMTypeKind::{LLVMIntegerTypeKind, LLVMPointerTypeKind};
    // SAFETY: the user is live, and the index is checked.
    unsafe {
        let count = u32::try_from(c::LLVMGetNumOperands(user)).ok()?;
        let value = (index < count).then(|| c::LLVMGetOperand(user, index))?;
        let kind = c::LLVMGetTypeKind(c::LLVMTypeOf(value));
        matches!(kind, LLVMIntegerTypeKind | LLVMPointerTypeKind).then(|| Value::new(value))
    }
}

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
    /// Whether this is a call that has the attribute, itself or through its callee.
    fn call_has_attribute(self, name: &str) -> bool;
    /// Whether this is a call whose attributes say that it returns, and does not unwind.
    fn is_promised_to_return(self) -> bool {
        self.call_has_attribute("willreturn") && self.call_has_attribute("nounwind")
    }
    fn remove_call_attribute(self, name: &str);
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
    /// Calls `callee` just before this call, with the same operand bundles.
    fn call_with_same_bundles(self, callee: Function, arguments: &[Value]) -> Instruction;
}

impl InstructionExt for Instruction {
    fn block(self) -> Block {
        self.get_parent().expect("an instruction in a block")
    }

    fn function(self) -> Function {
        self.block().get_parent().expect("a block in a function")
    }

    fn operand(self, index: u32) -> Option<Value> {
        operand(self.as_value_ref(), index)
    }

    fn instruction_operands(self) -> Vec<Instruction> {
        // SAFETY: the instruction is live, and each index is in range.
        let operand = |index| instruction(unsafe { c::LLVMGetOperand(self.as_value_ref(), index) });
        (0..self.get_num_operands()).filter_map(operand).collect()
    }

    fn is_call(self) -> bool {
        matches!(
            self.get_opcode(),
            Opcode::Call | Opcode::Invoke | Opcode::CallBr
        )
    }

    fn callee(self) -> Option<Function> {
        // SAFETY: only a call is asked, and the answer is a function or null.
        self.is_call().then(|| unsafe {
            let function = c::LLVMIsAFunction(c::LLVMGetCalledValue(self.as_value_ref()));
            (!function.is_null()).then(|| Function::new(function))?
        })?
    }

    fn call_has_attribute(self, name: &str) -> bool {
        let kind = Attribute::get_named_enum_kind_id(name);
        // SAFETY: only a call is asked.
        self.is_call() && unsafe { shim::instrlower_call_has_attribute(self.as_value_ref(), kind) }
    }

    fn remove_call_attribute(self, name: &str) {
        assert!(self.is_call());
        let (call, kind) = (self.as_value_ref(), Attribute::get_named_enum_kind_id(name));
        // SAFETY: it is a live call.
        unsafe { c::LLVMRemoveCallSiteEnumAttribute(call, LLVMAttributeFunctionIndex, kind) }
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
        // SAFETY: both instructions are live.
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
        // SAFETY: the instruction is live, and the result is a block.
        unsafe { Block::new(shim::instrlower_split_block(self.as_value_ref())) }.expect("a block")
    }

    fn insert_if(self, condition: Int, rarely: bool) -> Instruction {
        // SAFETY: both values are live, and the result is the new block's branch.
        unsafe {
            let (condition, before) = (condition.as_value_ref(), self.as_value_ref());
            Instruction::new(shim::instrlower_insert_if(condition, before, rarely))
        }
    }

    fn call_with_same_bundles(self, callee: Function, arguments: &[Value]) -> Instruction {
        assert!(self.is_call());
        let arguments: Vec<_> = arguments.iter().map(AsValueRef::as_value_ref).collect();
        // SAFETY: it is a live call, and the vector holds that many live values.
        unsafe {
            Instruction::new(shim::instrlower_call_with_bundles_of(
                self.as_value_ref(),
                callee.as_value_ref(),
                arguments.as_ptr(),
                arguments.len(),
            ))
        }
    }
}

pub trait BlockExt: Copy {
    fn terminator(self) -> Instruction;
    /// One entry for each edge, in the terminator's order.
    fn successors(self) -> Vec<Block>;
    /// The block at the other end of the only edge into this one.
    fn only_predecessor(self) -> Option<Block>;
    /// The condition of a two-way branch, and where it goes when true and when false.
    fn branch(self) -> Option<(Int, [Block; 2])>;
    /// The first instruction after phis and landing pads. A catchswitch block has none.
    fn start(self) -> Option<Instruction>;
    /// Puts a block on an edge whose ends both have other edges, if LLVM can.
    fn split_critical_edge(self, successor: u32) -> Option<Block>;
}

impl BlockExt for Block {
    fn terminator(self) -> Instruction {
        self.get_terminator().expect("a terminated block")
    }

    fn successors(self) -> Vec<Block> {
        let terminator = self.terminator().as_value_ref();
        // SAFETY: it is a live terminator, and each index is in range.
        unsafe {
            (0..c::LLVMGetNumSuccessors(terminator))
                .filter_map(|index| Block::new(c::LLVMGetSuccessor(terminator, index)))
                .collect()
        }
    }

    fn only_predecessor(self) -> Option<Block> {
        // SAFETY: the block is live.
        let users = users(unsafe { c::LLVMBasicBlockAsValue(self.as_mut_ptr()) });
        // A `blockaddress` is a user too.
        let mut edges = users.filter_map(instruction);
        let only = edges.next().filter(|_| edges.next().is_none())?;
        Some(only.block())
    }

    fn branch(self) -> Option<(Int, [Block; 2])> {
        let terminator = self.terminator();
        (terminator.get_opcode() == Opcode::Br).then_some(())?;
        let targets = self.successors().try_into().ok()?;
        // SAFETY: a branch with two targets has a condition.
        let condition = unsafe { Int::new(c::LLVMGetCondition(terminator.as_value_ref())) };
        Some((condition, targets))
    }

    fn start(self) -> Option<Instruction> {
        // SAFETY: the block is live.
        instruction(unsafe { shim::instrlower_first_insertion_point(self.as_mut_ptr()) })
    }

    fn split_critical_edge(self, successor: u32) -> Option<Block> {
        assert!((successor as usize) < self.successors().len());
        let terminator = self.terminator().as_value_ref();
        // SAFETY: the edge exists, and the answer is a block or null.
        unsafe { Block::new(shim::instrlower_split_critical_edge(terminator, successor)) }
    }
}
