//! Turns a run's stacks of addresses into a record for each function, in the order that LLVM does.

use std::ops::Range;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::dump::{Run, STACKS, Segment};
use super::{ProfiledBinary, RawDetails};
use crate::bytes::ByteOrder;
use crate::memprof::model::{AllocationSite, CallSite, HeapProfile, Record};
use crate::memprof::stacks::{FrameId, StackId, Stacks};
use crate::{NameHash, ReadError};

/// An address that has frames in the binary.
struct Location {
    /// A range of [`Builder::frames`].
    frames: Range<usize>,
    /// Its frames from this index on have had their call sites noted.
    noted_from: usize,
}

struct Builder<'a> {
    binary: &'a ProfiledBinary,
    /// The binary's, by ascending address.
    segments: Vec<Segment>,
    /// An index into `locations` for each address so far, or `None` if it has no frames.
    location_indexes: HashMap<u64, Option<usize>>,
    locations: Vec<Location>,
    frames: Vec<FrameId>,
    /// Each function with the index of a location in which it calls, once and in order of arrival.
    calls: Vec<(NameHash, usize)>,
    known_calls: HashSet<(NameHash, usize)>,
    record_indexes: HashMap<NameHash, usize>,
    profile: HeapProfile,
}

pub(super) fn build(run: Run, binary: &Arc<ProfiledBinary>) -> Result<HeapProfile, ReadError> {
    let mut builder = Builder::new(binary, binary.segments_in(&run)?);
    let (mut histograms, mut locations) = (Vec::new(), Vec::new());
    let mut unused_stacks = run.stacks;
    let has_allocations = !run.allocations.is_empty();
    for allocations in run.allocations {
        let id = allocations.stack_id;
        let addresses = unused_stacks.remove(&id).ok_or_else(|| {
            ReadError::malformed(STACKS, format!("none has the id {id}, which a block uses"))
        })?;
        builder.locate_all(addresses, &mut locations)?;
        if !locations.is_empty() {
            let block = builder.profile.push_block(allocations.block);
            histograms.push(allocations.histogram);
            builder.add_context(&locations, block)?;
        }
    }
    if has_allocations && histograms.is_empty() {
        return Err(binary.no_frames());
    }
    let mut profile = builder.finish();
    profile.raw = Some(RawDetails {
        version: run.version,
        segments: run.segments,
        histograms,
        binary: binary.clone(),
    });
    Ok(profile)
}

impl<'a> Builder<'a> {
    fn new(binary: &'a ProfiledBinary, mut segments: Vec<Segment>) -> Self {
        segments.sort_by_key(|segment| segment.start);
        Self {
            binary,
            segments,
            location_indexes: HashMap::default(),
            locations: Vec::new(),
            frames: Vec::new(),
            calls: Vec::new(),
            known_calls: HashSet::default(),
            record_indexes: HashMap::default(),
            profile: HeapProfile::default(),
        }
    }

    /// Replaces `locations` by those of a stack. Addresses without frames are left out.
    fn locate_all(
        &mut self,
        addresses: &[u8],
        locations: &mut Vec<usize>,
    ) -> Result<(), ReadError> {
        locations.clear();
        for address in ByteOrder::Little.words(addresses) {
            let location = match self.location_indexes.get(&address) {
                Some(&known) => known,
                None => {
                    let location = self.add_location(address)?;
                    self.location_indexes.insert(address, location);
                    location
                }
            };
            locations.extend(location);
        }
        Ok(())
    }

    fn add_location(&mut self, address: u64) -> Result<Option<usize>, ReadError> {
        let before = &self.segments[..self.segments.partition_point(|it| it.start < address)];
        let Some(segment) = before.last().filter(|segment| address <= segment.end) else {
            return Ok(None);
        };
        let mut symbolizer = self.binary.symbolizer();
        let found = symbolizer.frames_at(address.wrapping_sub(segment.load_bias));
        let found = found.map_err(|cause| self.binary.error(cause))?;
        if found.is_empty() {
            return Ok(None);
        }
        let (start, stacks) = (self.frames.len(), &mut self.profile.stacks);
        self.frames
            .extend(found.iter().map(|&frame| stacks.add_frame(frame)));
        self.locations.push(Location {
            frames: start..self.frames.len(),
            noted_from: self.frames.len(),
        });
        Ok(Some(self.locations.len() - 1))
    }

    fn add_context(&mut self, locations: &[usize], block: u32) -> Result<(), ReadError> {
        let mut stack = StackId::EMPTY;
        for &location in locations.iter().rev() {
            stack = self.push_location(stack, location)?;
        }
        // The compiler may meet the allocation in any of the functions that were inlined around it.
        for frame in self.locations[locations[0]].frames.clone() {
            let record = self.record_of(self.function_of(frame));
            record
                .allocation_sites
                .push(AllocationSite { stack, block });
        }
        for (depth, &location) in locations.iter().enumerate() {
            // Every frame is a call, but for the allocation itself.
            let Location { frames, noted_from } = &mut self.locations[location];
            let first = (frames.start + usize::from(depth == 0)).min(*noted_from);
            for frame in first..std::mem::replace(noted_from, first) {
                let call = (self.function_of(frame), location);
                if self.known_calls.insert(call) {
                    self.calls.push(call);
                }
            }
        }
        Ok(())
    }

    fn push_location(&mut self, caller: StackId, location: usize) -> Result<StackId, ReadError> {
        let stacks = &mut self.profile.stacks;
        if stacks.size() > Stacks::MAX_SIZE {
            return Err(ReadError::TooLarge("its call stacks have over 2^29 frames"));
        }
        let frames = &self.frames[self.locations[location].frames.clone()];
        Ok(stacks.push_all(caller, frames))
    }

    /// `frame` is an index into `self.frames`.
    fn function_of(&self, frame: usize) -> NameHash {
        self.profile.stacks.frames()[self.frames[frame].0 as usize].function
    }

    fn record_of(&mut self, function: NameHash) -> &mut Record {
        let records = &mut self.profile.records;
        let index = *self.record_indexes.entry(function).or_insert(records.len());
        if index == records.len() {
            records.push(Record {
                function,
                ..Record::default()
            });
        }
        &mut records[index]
    }

    /// Adds the call sites last, so that functions which allocate come before those that only call.
    fn finish(mut self) -> HeapProfile {
        for (function, location) in std::mem::take(&mut self.calls) {
            let frames = &self.frames[self.locations[location].frames.clone()];
            let stack = self.profile.stacks.push_all(StackId::EMPTY, frames);
            let callees = Vec::new();
            self.record_of(function)
                .call_sites
                .push(CallSite { stack, callees });
        }
        self.profile
    }
}
