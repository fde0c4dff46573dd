//! Cuts a function into pieces: code that runs from its start to its end or to a call.
//!
//! Only the source's own ways through the function are followed. What the compiler adds for unwinding and
//! for suspending a coroutine is left out, so control that takes those is seen to leave. It comes back in
//! where a handler has one of the function's increments, or where the coroutine resumes.

use std::collections::{HashMap, HashSet};
use std::mem;

use inkwell::values::InstructionOpcode as Opcode;

use super::clean_ups::CleanUps;
use super::coroutines::{suspends, suspends_for_good, ways_out_of_clean_up};
use crate::ir::calls::is_real_call;
use crate::llvm::{Block, BlockExt, Function, Instruction, InstructionExt, Int, Location};

/// Each of a function's increments, with the index of its counter, and its step unless that is 1.
pub type Increments = HashMap<Instruction, (u32, Option<Int>)>;

#[derive(Default)]
pub struct Piece {
    /// Where its counter goes, unless it runs as often as the pieces before it together.
    pub counter_before: Option<Instruction>,
    /// What its counter adds, unless that is 1.
    pub step: Option<Int>,
    pub returns: bool,
    pub successors: Vec<usize>,
    pub increments: Vec<u32>,
    /// In the order in which its instructions run.
    pub locations: Vec<Location>,
}

/// The entry comes first, and each piece before its successors unless in a loop.
pub fn of(function: Function, increments: &Increments) -> Vec<Piece> {
    let source = followed_blocks(function, increments, &Block::normal_successors);
    let source = HashSet::from_iter(source);
    let clean_ups = CleanUps::of(function, |block| counts(block, increments));
    let successors_of = |block| {
        (clean_ups.targets(block))
            .or_else(|| ways_out_of_clean_up(block, &source))
            .unwrap_or_else(|| block.normal_successors())
    };
    let blocks = followed_blocks(function, increments, &successors_of);
    let order: HashMap<Block, usize> = blocks.iter().copied().zip(0..).collect();
    // A block needs a counter unless all that lead to it are earlier pieces with no other way on.
    let mut needs_counter = HashSet::from([function.entry_block()]);
    for block in function.blocks() {
        let is_plain_jump = |to: &Block| {
            block.successor_count() == 1
                && !block.terminator().is_call()
                && order
                    .get(&block)
                    .zip(order.get(to))
                    .is_some_and(|(from, to)| from < to)
        };
        needs_counter.extend(
            block
                .successors()
                .into_iter()
                .filter(|to| !is_plain_jump(to)),
        );
    }

    let has_predecessor: HashSet<Block> = blocks.iter().flat_map(|&it| successors_of(it)).collect();
    let file = function.source_file();
    let (mut pieces, mut extents) = (Vec::new(), Vec::new());
    for &block in &blocks {
        let first = pieces.len();
        let mut piece = Piece {
            counter_before: needs_counter.contains(&block).then(|| start_of(block)),
            ..Piece::default()
        };
        // What a handler does before its increment has the place of the `try`.
        let is_handler = block != blocks[0] && !has_predecessor.contains(&block);
        for instruction in block
            .get_instructions()
            .skip_while(|it| is_handler && !increments.contains_key(it))
        {
            match increments.get(&instruction) {
                Some(&(counter, None)) => piece.increments.push(counter),
                // For `a ? 1 : 2`, clang adds the condition. That stands for a branch around one arm.
                Some(&(counter, step)) => {
                    let (arm, rest) = (pieces.len() + 1, pieces.len() + 2);
                    let counted = || Piece {
                        counter_before: Some(instruction),
                        ..Piece::default()
                    };
                    piece.successors = vec![arm, rest];
                    pieces.push(mem::replace(&mut piece, counted()));
                    pieces.push(Piece {
                        step,
                        successors: vec![rest],
                        increments: vec![counter],
                        ..counted()
                    });
                }
                None if tells_where_control_is(instruction, pieces.is_empty()) => {
                    (piece.locations).extend(file.and_then(|file| file.locate(instruction)));
                }
                None => {}
            }
            if let Some(next) = code_after_call(instruction) {
                piece.successors.push(pieces.len() + 1);
                pieces.push(piece);
                piece = Piece {
                    counter_before: Some(next),
                    ..Piece::default()
                };
            }
        }
        piece.returns = ends_normally(block);
        extents.push((first, pieces.len()));
        pieces.push(piece);
    }
    for (block, &(_, last)) in blocks
        .iter()
        .zip(&extents)
        .filter(|(it, _)| !ends_normally(**it))
    {
        let successors = successors_of(*block).into_iter();
        let successors = successors.filter_map(|to| Some(extents[*order.get(&to)?].0));
        let piece = &mut pieces[last];
        piece.successors.extend(successors);
        piece.successors.sort_unstable();
        piece.successors.dedup();
    }
    pieces
}

/// In reverse post-order.
fn followed_blocks(
    function: Function,
    increments: &Increments,
    successors_of: &dyn Fn(Block) -> Vec<Block>,
) -> Vec<Block> {
    let all = function.reverse_post_order();
    let counted = all.iter().copied().filter(|&it| counts(it, increments));
    let mut pending = Vec::from_iter(counted.chain([all[0]]));
    let mut followed: HashSet<Block> = pending.iter().copied().collect();
    while let Some(block) = pending.pop() {
        if !ends_normally(block) {
            let is_source =
                |to: &Block| !suspends(*to) && start_of(*to).get_opcode() != Opcode::Unreachable;
            let successors = successors_of(block).into_iter().filter(is_source);
            pending.extend(successors.filter(|&to| followed.insert(to)));
        }
    }
    all.into_iter().filter(|it| followed.contains(it)).collect()
}

fn counts(block: Block, increments: &Increments) -> bool {
    (block.get_instructions()).any(|it| increments.contains_key(&it))
}

fn start_of(block: Block) -> Instruction {
    let mut instruction = block.start().expect("a target without funclets");
    while instruction.get_opcode() == Opcode::Alloca {
        instruction = instruction.get_next_instruction().expect("a terminator");
    }
    instruction
}

/// Where the next piece of the block starts, if this call ends one and can be followed by a counter.
fn code_after_call(instruction: Instruction) -> Option<Instruction> {
    let next = instruction.get_next_instruction()?;
    let ends_piece = is_real_call(instruction) && !instruction.is_must_tail_call();
    (ends_piece && next.get_opcode() != Opcode::Unreachable).then_some(next)
}

/// The entry also sets up variables and flags, with the locations of their declarations.
fn tells_where_control_is(instruction: Instruction, is_in_entry: bool) -> bool {
    match instruction.get_opcode() {
        Opcode::Alloca | Opcode::Phi | Opcode::Unreachable => false,
        Opcode::Load => true,
        _ if instruction.is_call() => !instruction.is_annotation(),
        _ => !is_in_entry || instruction.is_terminator(),
    }
}

/// For a coroutine, that is reaching its final suspension.
fn ends_normally(block: Block) -> bool {
    block.terminator().get_opcode() == Opcode::Return
        || block.successors().into_iter().any(suspends_for_good)
}
