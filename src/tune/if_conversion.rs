//! Lifts a marker out of a small conditional block, so that the branch can still become a select.
//!
//! ```llvm
//!   br i1 %c, label %then, label %join      |    %step = zext i1 %c to i64
//! then:                                     |    call void @instrlower.add(ptr @n, i64 %step)
//!   call void @instrlower.add(ptr @n, i64 1)|    br i1 %c, label %then, label %join
//!   br label %join                          |  then:
//!                                           |    br label %join
//! ```
//!
//! Where the branch survives all the same, the marker goes back, unless it must precede one that stays.
//!
//! A function with very many such branches in a row keeps them; see [`Chains`].

use std::collections::HashSet;

use inkwell::IntPredicate;
use inkwell::values::InstructionOpcode as Opcode;

use super::chains::Chains;
use crate::ir::marker::{Marker, Markers};
use crate::ir::order::Order;
use crate::llvm::{
    Block, BlockExt, Cursor, Function, Instruction, InstructionExt, Int, Module, ValueExt,
};

/// LLVM does not flatten a branch around more of the program's instructions than this.
const MOST_INSTRUCTIONS: usize = 4;

pub fn if_convert(module: &Module, function: Function) -> bool {
    let Some(markers) = Markers::of(module) else {
        return false;
    };
    let mut chains = Chains::default();
    let mut candidates = Vec::new();
    let mut arms = HashSet::new();
    for head in function.reverse_post_order() {
        if arms.remove(&head) {
            continue;
        }
        let chain = chains.enter(head);
        let is_lifted = |marker: &&Marker| !marker.step().is_const();
        chains.lengthen(
            chain,
            markers.in_block(head).iter().filter(is_lifted).count(),
        );
        if let Some(branch) = SmallBranch::after(head, &markers) {
            let updates = branch.arms().map(|arm| arm.markers.len()).sum();
            chains.lengthen(chain, updates);
            chains.continue_in(chain, branch.join);
            arms.extend(branch.arms().map(|arm| arm.block));
            if updates > 0 {
                candidates.push((chain, branch));
            }
        } else if let [next] = head.successors()[..]
            && next.only_predecessor().is_some()
        {
            chains.continue_in(chain, next);
        }
    }
    let is_admitted = chains.admit();
    candidates.retain(|&(chain, _)| is_admitted[chain]);
    let changes = !candidates.is_empty();
    for (_, branch) in candidates {
        branch.lift(module);
    }
    changes
}

/// A triangle or a diamond that, but for its markers, could be flattened.
struct SmallBranch {
    head: Block,
    condition: Int,
    /// For when the condition is true, and for when it is false.
    arms: [Option<Arm>; 2],
    join: Block,
}

impl SmallBranch {
    fn after(head: Block, markers: &Markers) -> Option<Self> {
        let (condition, targets) = head.branch()?;
        let arms = targets.map(|block| Arm::of(block, head, markers));
        let (join, arms) = match arms {
            [Some(first), Some(second)] if first.next == second.next => {
                (first.next, [Some(first), Some(second)])
            }
            [Some(arm), _] if arm.next == targets[1] => (arm.next, [Some(arm), None]),
            [_, Some(arm)] if arm.next == targets[0] => (arm.next, [None, Some(arm)]),
            _ => return None,
        };
        Some(Self {
            head,
            condition,
            arms,
            join,
        })
    }

    fn arms(&self) -> impl Iterator<Item = &Arm> {
        self.arms.iter().flatten()
    }

    fn lift(self, module: &Module) {
        for (arm, taken_when) in self.arms.into_iter().zip([true, false]) {
            if let Some(arm) = arm {
                arm.lift(module, self.head, self.condition, taken_when);
            }
        }
    }
}

/// One side of a branch that, but for its markers, could run unconditionally.
struct Arm {
    block: Block,
    next: Block,
    markers: Vec<Marker>,
    /// What computes the steps of markers that were lifted into this block, in order.
    steps: Vec<Instruction>,
}

impl Arm {
    fn of(block: Block, head: Block, markers: &Markers) -> Option<Self> {
        let ends_plainly = block.terminator().get_opcode() == Opcode::Br;
        if !ends_plainly || block == head || block.only_predecessor() != Some(head) {
            return None;
        }
        let [next] = block.successors().try_into().ok()?;
        let (mut found, mut computations) = (Vec::new(), Vec::new());
        let mut size = 0;
        for instruction in block.get_instructions() {
            if let Some(marker) = markers.read(instruction) {
                found.push(marker);
            } else if !instruction.is_annotation() && !instruction.is_terminator() {
                let serves_markers = |user| markers.read(user).is_some();
                size += usize::from(!instruction.users().into_iter().all(serves_markers));
                if size > MOST_INSTRUCTIONS || !instruction.is_speculatable() {
                    return None;
                }
                computations.push(instruction);
            }
        }

        let mut needed: Vec<_> = (found.iter())
            .filter_map(|marker| marker.step().as_instruction())
            .collect();
        let mut steps = Vec::new();
        for &instruction in computations.iter().rev() {
            if needed.contains(&instruction) {
                // A load or a call may carry promises that hold only under the condition.
                if instruction.is_call() || instruction.get_opcode() == Opcode::Load {
                    return None;
                }
                needed.extend(instruction.instruction_operands());
                steps.insert(0, instruction);
            }
        }
        let has_fixed_counters = found.iter().all(|marker| marker.counter().is_const());
        has_fixed_counters.then_some(Self {
            block,
            next,
            markers: found,
            steps,
        })
    }

    fn lift(self, module: &Module, head: Block, condition: Int, taken_when: bool) {
        let branch = head.terminator();
        for instruction in self.steps {
            instruction.move_before(branch);
        }
        let cursor = Cursor::before(module, branch);
        let zero = module.i64(0);
        for marker in self.markers {
            let step = match taken_when {
                true => cursor.select(condition, marker.step(), zero),
                false => cursor.select(condition, zero, marker.step()),
            };
            marker.move_to(&cursor, step);
        }
    }
}

/// Returns markers to the arms of surviving branches, and drops those that add nothing. An atomic
/// addition is so slow that it is worth a new branch.
pub fn undo_if_conversion(module: &Module, markers: &Markers, order: &Order, function: Function) {
    for head in function.reverse_post_order() {
        let mut staying = Vec::new();
        // Last first, so that each marker put at the top of an arm goes before those it preceded.
        for instruction in head
            .get_instructions()
            .collect::<Vec<_>>()
            .into_iter()
            .rev()
        {
            match markers.read(instruction) {
                Some(marker) => {
                    let term = order.term(module, marker.counter());
                    let has_moved = order.may_sink(term, &staying) && return_to_arm(module, marker);
                    if !has_moved {
                        staying.extend(term);
                    }
                }
                None if instruction.is_call() && !instruction.is_annotation() => break,
                None => {}
            }
        }
    }
    // Last first, so that splitting a block moves few instructions.
    for marker in markers.in_function(function).into_iter().rev() {
        let step = marker.step();
        if step.is_null() {
            marker.erase();
        } else if marker.atomic && !step.is_const() {
            let is_needed =
                Cursor::before(module, marker.call).compare(IntPredicate::NE, step, module.i64(0));
            marker
                .call
                .move_before(marker.call.insert_if(is_needed, false));
        }
    }
}

/// Tells whether the marker moved.
fn return_to_arm(module: &Module, marker: Marker) -> bool {
    let head = marker.call.block();
    let Some((condition, targets)) = head.branch() else {
        return false;
    };
    let Some((taken_when, step)) = conditional_step(module, marker.step(), condition) else {
        return false;
    };
    let successor = u32::from(!taken_when);
    let target = targets[successor as usize];
    let arm = match target.only_predecessor() {
        Some(_) => Some(target),
        None if targets[0] == targets[1] => None,
        None => head.split_critical_edge(successor),
    };
    let Some(start) = arm.and_then(Block::start) else {
        return false;
    };
    marker.move_to(&Cursor::before(module, start), step);
    true
}

/// If `step` is 0 for one value of `condition`: the other value, and the step in that case.
fn conditional_step(module: &Module, step: Int, condition: Int) -> Option<(bool, Int)> {
    let computation = step.as_instruction()?;
    let agrees = polarity(computation.int_operand(0)?, condition)?;
    match computation.get_opcode() {
        Opcode::ZExt => Some((agrees, module.i64(1))),
        Opcode::Select => match (computation.int_operand(1)?, computation.int_operand(2)?) {
            (step, zero) if zero.is_null() => Some((agrees, step)),
            (zero, step) if zero.is_null() => Some((!agrees, step)),
            _ => None,
        },
        _ => None,
    }
}

/// `true` if two conditions are the same, and `false` if they are opposites.
fn polarity(first: Int, second: Int) -> Option<bool> {
    if first == second {
        Some(true)
    } else if negated(first) == Some(second) || negated(second) == Some(first) {
        Some(false)
    } else {
        None
    }
}

/// The condition that this one is the negation of.
fn negated(condition: Int) -> Option<Int> {
    let negation = condition.as_instruction()?;
    let all_ones = condition.get_type().const_all_ones();
    if negation.get_opcode() != Opcode::Xor || negation.int_operand(1)? != all_ones {
        return None;
    }
    negation.int_operand(0)
}
