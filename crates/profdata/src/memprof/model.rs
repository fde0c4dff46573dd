//! A heap profile in memory.

use super::block::{MemInfoBlock, Schema};
use super::data_access::DataAccessProfile;
use super::stacks::{StackId, Stacks};
use super::summary::HeapSummary;
use crate::NameHash;

#[derive(Clone, Debug, Default)]
pub(crate) struct HeapProfile {
    /// One for each function.
    pub(super) records: Vec<Record>,
    /// The records are in the order of an indexed file's hash table, which writing should keep.
    pub(super) is_in_table_order: bool,
    pub(super) stacks: Stacks,
    pub(super) blocks: Vec<MemInfoBlock>,
    pub(super) data_access: DataAccessProfile,
    /// That of the one indexed file which gave the records, if it had any.
    pub(super) stored_summary: Option<HeapSummary>,
    pub(super) sources: Sources,
    #[cfg(feature = "memprof")]
    pub(super) raw: Option<super::raw::RawDetails>,
}

impl HeapProfile {
    pub fn is_empty(&self) -> bool {
        self.records.is_empty() && self.data_access.is_empty()
    }

    pub(super) fn allocation_sites(&self) -> impl Iterator<Item = &AllocationSite> {
        let records = self.records.iter();
        records.flat_map(|record| &record.allocation_sites)
    }

    pub(super) fn call_sites(&self) -> impl Iterator<Item = &CallSite> {
        self.records.iter().flat_map(|record| &record.call_sites)
    }

    pub(super) fn block_of(&self, site: &AllocationSite) -> &MemInfoBlock {
        &self.blocks[site.block as usize]
    }

    /// Keeps a block, and returns its index.
    pub(super) fn push_block(&mut self, block: MemInfoBlock) -> u32 {
        self.blocks.push(block);
        self.blocks.len() as u32 - 1
    }
}

/// What the compiler looks up for one function.
#[derive(Clone, Debug, Default)]
pub(super) struct Record {
    /// LLVM calls this the function's GUID.
    pub function: NameHash,
    pub allocation_sites: Vec<AllocationSite>,
    pub call_sites: Vec<CallSite>,
}

/// An allocation that the function makes, itself or through inlined callees, in one context.
#[derive(Clone, Copy, Debug)]
pub(super) struct AllocationSite {
    /// The whole context, from the allocation outwards.
    pub stack: StackId,
    /// An index into [`HeapProfile::blocks`].
    pub block: u32,
}

/// A call that the function makes on the way to some allocation.
#[derive(Clone, Debug)]
pub(super) struct CallSite {
    /// Only the frames at the call's address: several where it was inlined.
    pub stack: StackId,
    /// The known targets of an indirect call.
    pub callees: Vec<NameHash>,
}

/// What the formats of the files behind a profile mean for writing it.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Sources {
    /// The newest version of the section that a file had, or that suits its compiler.
    pub version: u32,
    /// The fields that some file gave.
    pub fields: Schema,
    /// The fields that some indexed file was chosen to hold. Merging it again keeps them.
    pub chosen_fields: Schema,
    /// The fields that some indexed file lacked, and that are 0 in its blocks.
    pub lost_fields: Schema,
}

impl Sources {
    pub fn add(&mut self, other: Self) {
        *self = Self {
            version: self.version.max(other.version),
            fields: self.fields.union(other.fields),
            chosen_fields: self.chosen_fields.union(other.chosen_fields),
            lost_fields: self.lost_fields.union(other.lost_fields),
        };
    }
}

#[cfg(feature = "memprof")]
impl HeapProfile {
    /// A profile that holds nothing else.
    pub(super) fn into_profile(self, format: crate::Format) -> crate::Profile {
        crate::Profile {
            format,
            kind: crate::ProfileKind::MEMPROF,
            heap: Some(Box::new(self)),
            ..crate::Profile::default()
        }
    }
}
