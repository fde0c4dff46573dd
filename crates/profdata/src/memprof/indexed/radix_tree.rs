//! The array of 32-bit entries that holds the stacks from version 3 on.
//!
//! A stack is its depth, and then the indexes of its frames, innermost first. Where the remaining
//! frames are those of another stack, a negative entry says how far ahead they are.

use super::STACKS;
use crate::ReadError;
use crate::bytes::{ByteOrder, Put};
use crate::memprof::stacks::{FrameId, StackId, Stacks};

const ENTRY_SIZE: usize = size_of::<u32>();

pub(super) struct RadixTree<'a> {
    bytes: &'a [u8],
    /// By their indexes in the file.
    frames: Vec<FrameId>,
    /// The stack whose innermost frame each entry is, once it has been read. Without this, time
    /// could grow with the square of the array's size.
    known: Vec<StackId>,
    /// The entries that are being read, with their frames.
    pending: Vec<(usize, FrameId)>,
}

impl<'a> RadixTree<'a> {
    pub fn new(bytes: &'a [u8], frames: Vec<FrameId>) -> Self {
        Self {
            bytes,
            frames,
            known: vec![StackId::EMPTY; bytes.len() / ENTRY_SIZE],
            pending: Vec::new(),
        }
    }

    /// Adds the stack at index `start` to `stacks`.
    pub fn read(&mut self, start: u32, stacks: &mut Stacks) -> Result<StackId, ReadError> {
        self.try_read(start as usize, stacks).map_err(|cause| {
            ReadError::malformed(STACKS, format!("the stack at index {start} {cause}"))
        })
    }

    fn try_read(&mut self, start: usize, stacks: &mut Stacks) -> Result<StackId, &'static str> {
        let (depth, mut position) = (self.entry(start)?, start);
        let mut stack = StackId::EMPTY;
        for _ in 0..depth {
            position += 1;
            if let jump @ ..0 = self.entry(position)?.cast_signed() {
                position += jump.unsigned_abs() as usize;
            }
            let frame = self.frames.get(self.entry(position)? as usize);
            stack = self.known[position];
            if stack != StackId::EMPTY {
                break;
            }
            let frame = frame.ok_or("has a frame that is not in the file")?;
            self.pending.push((position, *frame));
        }
        while let Some((position, frame)) = self.pending.pop() {
            stack = stacks.push(stack, frame);
            self.known[position] = stack;
        }
        if stacks.depth(stack) != depth {
            return Err("shares frames with another, but does not end where that one does");
        }
        Ok(stack)
    }

    fn entry(&self, position: usize) -> Result<u32, &'static str> {
        if position >= self.known.len() {
            return Err("runs past the last");
        }
        Ok(ByteOrder::Little.u32(self.bytes, position * ENTRY_SIZE))
    }
}

/// Writes the stacks that are `used`. Returns where each begins, by the index of its id.
pub(super) fn write(out: &mut Vec<u8>, stacks: &Stacks, used: &[StackId]) -> Vec<u32> {
    // Jumps lead forwards to frames that are already placed, so the array is built from its end.
    let mut reversed: Vec<u32> = Vec::new();
    let mut frame_positions: Vec<Option<u32>> = vec![None; stacks.stack_count()];
    let mut starts = vec![0; stacks.stack_count()];
    let mut unplaced = Vec::new();
    for &stack in used {
        for (outer, frame) in stacks.walk(stack) {
            if let Some(target) = frame_positions[outer.index()] {
                reversed.push(target.wrapping_sub(reversed.len() as u32));
                break;
            }
            unplaced.push((outer, frame));
        }
        while let Some((outer, frame)) = unplaced.pop() {
            frame_positions[outer.index()] = Some(reversed.len() as u32);
            reversed.push(frame.0);
        }
        starts[stack.index()] = reversed.len() as u32;
        reversed.push(stacks.depth(stack));
    }
    for stack in used {
        starts[stack.index()] = reversed.len() as u32 - 1 - starts[stack.index()];
    }
    reversed.iter().rev().for_each(|&entry| out.put_u32(entry));
    starts
}
