//! Gives the entries of a run's windows, with sums in place of their group counters.
//!
//! Those are not added up over threads first: a thread that was interrupted can give a negative count,
//! which is taken as 0 and must not take from another thread's.

use std::fs::File;

use instrlower_format::store::run::{Header, Kind};

use super::blocks::Block;
use super::build::Build;
use super::file::Scanner;
use super::tables::Group;
use super::window::{Entry, Windows};
use crate::ReadError;
use crate::limits::StepBudget;

/// A word of a window that only grows.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum SumIndex {
    Counter(usize),
    Group(u64),
}

pub(super) struct Decoder<'a> {
    pub build: &'a Build,
    windows: Windows<'a>,
    scanner: Scanner<'a>,
    budget: StepBudget,
    /// Those of the window that is being read.
    groups: Vec<Group>,
}

impl<'a> Decoder<'a> {
    pub fn new(file: &'a File, header: &Header, build: &'a Build) -> Result<Self, ReadError> {
        Ok(Self {
            build,
            windows: Windows::new(header, build)?,
            scanner: Scanner::new(file),
            budget: StepBudget::default(),
            groups: Vec::new(),
        })
    }

    /// Visits the window of a block, packed or not, but for what [`Decoder::finish`] visits.
    pub fn window(&mut self, block: &Block, visit: impl FnMut(Entry)) -> Result<(), ReadError> {
        self.adjusted_window(block, |_, _| {}, visit)
    }

    /// The same, where `adjust` sees each sum first, and may lower it.
    pub fn adjusted_window(
        &mut self,
        block: &Block,
        adjust: impl FnMut(SumIndex, &mut u64),
        visit: impl FnMut(Entry),
    ) -> Result<(), ReadError> {
        let packed = (block.kind != Kind::Window).then_some(&block.contents[..]);
        self.decode(block, packed, adjust, visit)
    }

    /// The same for one of the packed windows in a switch's block.
    pub fn gain(
        &mut self,
        block: &Block,
        packed: &[u8],
        adjust: impl FnMut(SumIndex, &mut u64),
        visit: impl FnMut(Entry),
    ) -> Result<(), ReadError> {
        self.decode(block, Some(packed), adjust, visit)
    }

    /// Visits the one-byte counters that were holes in the windows since the last call.
    pub fn finish(&mut self, mut visit: impl FnMut(Entry)) {
        self.windows.finish(&mut visit);
    }

    fn decode(
        &mut self,
        block: &Block,
        packed: Option<&[u8]>,
        mut adjust: impl FnMut(SumIndex, &mut u64),
        mut visit: impl FnMut(Entry),
    ) -> Result<(), ReadError> {
        self.groups.clear();
        let mut sort = |entry| match entry {
            Entry::Group(mut group) => {
                adjust(SumIndex::Group(group.index), &mut group.count);
                if group.count != 0 {
                    self.groups.push(group);
                }
            }
            Entry::Sum { index, mut count } => {
                adjust(SumIndex::Counter(index), &mut count);
                if count != 0 {
                    visit(Entry::Sum { index, count });
                }
            }
            _ => visit(entry),
        };
        match packed {
            Some(packed) => self.windows.unpack(block, packed, &mut sort)?,
            None => self.windows.scan(block, &mut self.scanner, &mut sort)?,
        }
        (self.build.tables).derive(&self.groups, &self.budget, |index, count| {
            visit(Entry::Sum { index, count });
        })
    }
}
