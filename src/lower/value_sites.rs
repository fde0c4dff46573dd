//! A function's value sites: the places where value profiling records what it sees.

use crate::config::release::RAW_LAYOUT;

#[derive(Clone, Copy, PartialEq)]
pub enum ValueKind {
    IndirectCallTarget,
    MemoryOperationSize,
    VtableTarget,
}

impl ValueKind {
    /// The kinds that this release has, each at the number that LLVM gives it.
    pub const ALL: &[Self] = {
        let all = &[
            Self::IndirectCallTarget,
            Self::MemoryOperationSize,
            Self::VtableTarget,
        ];
        all.split_at(RAW_LAYOUT.value_kinds()).0
    };
}

/// A position among one function's sites of one kind.
#[derive(Clone, Copy)]
pub struct SiteIndex(pub u16);

/// How many sites of each kind there are.
#[derive(Clone, Copy, Default)]
pub struct ValueSites([u16; ValueKind::ALL.len()]);

impl ValueSites {
    /// The data record has 16 bits for each kind's number of sites.
    pub const MOST_OF_A_KIND: u64 = u16::MAX as u64;

    pub fn include(&mut self, kind: ValueKind, site: SiteIndex) {
        let count = &mut self.0[kind as usize];
        *count = (*count).max(site.0 + 1);
    }

    pub fn counts(self) -> [u16; ValueKind::ALL.len()] {
        self.0
    }

    pub fn total(self) -> u32 {
        self.0.into_iter().map(u32::from).sum()
    }

    /// The runtime numbers a function's sites in one sequence, kind after kind.
    pub fn number_across_kinds(self, kind: ValueKind, site: SiteIndex) -> u32 {
        let earlier = self.0.into_iter().take(kind as usize);
        earlier.chain([site.0]).map(u32::from).sum()
    }
}
