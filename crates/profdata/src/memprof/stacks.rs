//! Call stacks, kept as a tree in which each stack is one frame and a link to its caller's stack.
//!
//! Stacks share their outer frames, and equal stacks have equal ids. So memory follows the number
//! of distinct contexts, not the sum of their depths.

use std::iter;

use foldhash::HashMap;

use crate::NameHash;

/// A place in the source.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Frame {
    pub function: NameHash,
    /// Counted from the line on which the function is declared, so that edits above it do no harm.
    pub line_offset: u32,
    pub column: u32,
    /// The function was inlined into that of the next frame.
    pub is_inline: bool,
}

/// An index into [`Stacks::frames`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct FrameId(pub u32);

/// A stack's number. Those of one tree count up from [`StackId::EMPTY`], callers first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct StackId(u32);

impl StackId {
    pub const EMPTY: Self = Self(0);

    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Copy, Debug)]
struct Node {
    frame: FrameId,
    caller: StackId,
    depth: u32,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Stacks {
    frames: Vec<Frame>,
    frame_ids: HashMap<Frame, FrameId>,
    /// Each stack but the empty one.
    nodes: Vec<Node>,
    stack_ids: HashMap<(FrameId, StackId), StackId>,
}

impl Stacks {
    /// The most frames and stacks together. A file's indexes have 31 bits, and a stack takes up to
    /// three of them.
    pub const MAX_SIZE: usize = 1 << 29;

    pub fn size(&self) -> usize {
        self.frames.len() + self.stack_count()
    }

    /// One more than the largest index of a [`StackId`].
    pub fn stack_count(&self) -> usize {
        self.nodes.len() + 1
    }

    pub fn frames(&self) -> &[Frame] {
        &self.frames
    }

    pub fn add_frame(&mut self, frame: Frame) -> FrameId {
        *self.frame_ids.entry(frame).or_insert_with(|| {
            self.frames.push(frame);
            FrameId(self.frames.len() as u32 - 1)
        })
    }

    /// The stack that has `frame` as its innermost, and then those of `caller`.
    pub fn push(&mut self, caller: StackId, frame: FrameId) -> StackId {
        let depth = self.depth(caller) + 1;
        *self.stack_ids.entry((frame, caller)).or_insert_with(|| {
            self.nodes.push(Node {
                frame,
                caller,
                depth,
            });
            StackId(self.nodes.len() as u32)
        })
    }

    /// Like [`Stacks::push`], for several frames with the innermost first.
    #[cfg(feature = "memprof")]
    pub fn push_all(&mut self, caller: StackId, frames: &[FrameId]) -> StackId {
        let outermost_first = frames.iter().rev();
        outermost_first.fold(caller, |caller, &frame| self.push(caller, frame))
    }

    /// Its number of frames.
    pub fn depth(&self, stack: StackId) -> u32 {
        self.node(stack).map_or(0, |node| node.depth)
    }

    /// The stack and each of its callers, with the innermost frame of each.
    pub fn walk(&self, mut stack: StackId) -> impl Iterator<Item = (StackId, FrameId)> {
        iter::from_fn(move || {
            let node = self.node(stack)?;
            Some((std::mem::replace(&mut stack, node.caller), node.frame))
        })
    }

    /// Its frames, innermost first.
    #[cfg(feature = "memprof")]
    pub fn frames_of(&self, stack: StackId) -> impl Iterator<Item = Frame> {
        self.walk(stack)
            .map(|(_, frame)| self.frames[frame.0 as usize])
    }

    /// Adds every stack of `other`, with `convert` applied to its frames. Returns their ids here,
    /// by the index of their ids there.
    pub fn import(&mut self, other: &Self, convert: impl Fn(Frame) -> Frame) -> Vec<StackId> {
        let frames: Vec<_> = (other.frames.iter())
            .map(|&frame| self.add_frame(convert(frame)))
            .collect();
        let mut ids = Vec::with_capacity(other.stack_count());
        ids.push(StackId::EMPTY);
        for node in &other.nodes {
            ids.push(self.push(ids[node.caller.index()], frames[node.frame.0 as usize]));
        }
        ids
    }

    fn node(&self, stack: StackId) -> Option<Node> {
        Some(self.nodes[stack.index().checked_sub(1)?])
    }
}
