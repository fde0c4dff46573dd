//! What inkwell lacks for basic blocks.

use inkwell::llvm_sys::core as c;
use inkwell::values::{AsValueRef, InstructionOpcode as Opcode};

use super::handles::{Block, Instruction, Int};
use super::shim;
use super::values::{instruction, using_instructions};

pub trait BlockExt: Copy {
    fn terminator(self) -> Instruction;
    /// One entry for each edge, in the terminator's order.
    fn successors(self) -> Vec<Block>;
    /// The same, but for where an exception goes.
    fn normal_successors(self) -> Vec<Block> {
        let mut successors = self.successors();
        if self.terminator().get_opcode() == Opcode::Invoke {
            successors.truncate(1);
        }
        successors
    }
    fn successor_count(self) -> u32;
    /// The block at the other end of the only edge into this one.
    fn only_predecessor(self) -> Option<Block>;
    /// The condition of a two-way branch, and where it goes when true and when false.
    fn branch(self) -> Option<(Int, [Block; 2])>;
    /// Where the block's `switch` goes for a constant.
    fn case_for(self, number: Int) -> Option<Block>;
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

    fn successor_count(self) -> u32 {
        // SAFETY: it is a live terminator.
        unsafe { c::LLVMGetNumSuccessors(self.terminator().as_value_ref()) }
    }

    fn only_predecessor(self) -> Option<Block> {
        // SAFETY: the block is live, and nothing changes its uses meanwhile.
        let mut edges = unsafe { using_instructions(c::LLVMBasicBlockAsValue(self.as_mut_ptr())) };
        match (edges.next(), edges.next()) {
            (Some(only), None) => only.get_parent(),
            _ => None,
        }
    }

    fn branch(self) -> Option<(Int, [Block; 2])> {
        let terminator = self.terminator();
        if terminator.get_opcode() != Opcode::Br {
            return None;
        }
        let targets = self.successors().try_into().ok()?;
        // SAFETY: a branch with two targets has a condition.
        let condition = unsafe { Int::new(c::LLVMGetCondition(terminator.as_value_ref())) };
        Some((condition, targets))
    }

    fn case_for(self, number: Int) -> Option<Block> {
        let switch = self.terminator();
        if switch.get_opcode() != Opcode::Switch || !number.is_constant_int() {
            return None;
        }
        let (switch, number) = (switch.as_value_ref(), number.as_value_ref());
        // SAFETY: they are a live switch and a constant integer, and the answer is a block.
        unsafe { Block::new(shim::instrlower_switch_target(switch, number)) }
    }

    fn start(self) -> Option<Instruction> {
        // SAFETY: the block is live, and the answer is an instruction or null.
        unsafe { instruction(shim::instrlower_first_insertion_point(self.as_mut_ptr())) }
    }

    fn split_critical_edge(self, successor: u32) -> Option<Block> {
        assert!(successor < self.successor_count());
        let terminator = self.terminator().as_value_ref();
        // SAFETY: the edge exists, and the answer is a block or null.
        unsafe { Block::new(shim::instrlower_split_critical_edge(terminator, successor)) }
    }
}
