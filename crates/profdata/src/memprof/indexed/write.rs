//! Writes the section in every version.
//!
//! Records are in the order that `llvm-profdata` gives them. Frames and stacks are simply numbered,
//! where LLVM hashes and sorts them; readers only follow the references.

use super::header::{Header, Part};
use super::table::Table;
use super::{data_access, radix_tree};
use crate::WriteError;
use crate::bytes::Put;
use crate::indexed::Buckets;
use crate::memprof::block::Field;
use crate::memprof::model::{HeapProfile, Record};
use crate::memprof::stacks::{Frame, StackId};
use crate::memprof::summary::HeapSummary;
use crate::memprof::version::{
    CALLEES_SINCE, DATA_ACCESS_SINCE, Encoding, RADIX_TREE_SINCE, STACK_TABLE_SINCE, SUMMARY_SINCE,
};

/// Appends the section, padded to whole words. In the file, `out` lies `shift` bytes further on.
pub(crate) fn write(
    out: &mut Vec<u8>,
    shift: usize,
    profile: &HeapProfile,
    Encoding { version, schema }: Encoding,
) -> Result<(), WriteError> {
    let mut header = Header::begin(out, version);
    if version >= SUMMARY_SINCE {
        write_summary(out, HeapSummary::to_store(profile));
    }
    let fields: Vec<_> = schema.fields().collect();
    out.put_word(fields.len() as u64);
    fields.iter().for_each(|field| out.put_word(field.tag()));

    let here = |out: &Vec<u8>| (out.len() + shift) as u64;
    let (frames, records) = (profile.stacks.frames(), in_table_order(profile));
    let used = used_stacks(profile, &records);
    let references = if version >= RADIX_TREE_SINCE {
        frames.iter().for_each(|frame| write_frame(out, frame));
        header.set(Part::Stacks, here(out));
        radix_tree::write(out, &profile.stacks, &used)
    } else {
        let mut keys = vec![0; profile.stacks.stack_count()];
        (used.iter().zip(0..)).for_each(|(stack, key)| keys[stack.index()] = key);
        keys
    };
    let writer = RecordWriter {
        profile,
        version,
        fields,
        references,
    };

    header.set(Part::Records, here(out));
    let items = records.iter().map(|&record| (record.function.0, record));
    let index =
        Table::RECORDS.write(out, shift, items, |out, record| writer.record(out, record))?;
    header.set(Part::RecordIndex, index);
    if version < RADIX_TREE_SINCE {
        header.set(Part::Frames, here(out));
        let items = (0..).zip(frames);
        let index = Table::FRAMES.write(out, shift, items, |out, frame| write_frame(out, frame))?;
        header.set(Part::FrameIndex, index);
    }
    if (STACK_TABLE_SINCE..RADIX_TREE_SINCE).contains(&version) {
        header.set(Part::Stacks, here(out));
        let items = (0..).zip(used);
        let index =
            Table::STACKS.write(out, shift, items, |out, &it| writer.frame_keys(out, it))?;
        header.set(Part::StackIndex, index);
    }
    if version >= DATA_ACCESS_SINCE && !profile.data_access.is_empty() {
        header.set(Part::DataAccess, here(out));
        data_access::write(out, &profile.data_access);
    }
    out.pad_from(0);
    header.finish(out);
    Ok(())
}

fn in_table_order(profile: &HeapProfile) -> Vec<&Record> {
    let records = &profile.records;
    if profile.is_in_table_order {
        return records.iter().collect();
    }
    let functions: Vec<_> = records.iter().map(|record| record.function).collect();
    let buckets = Buckets::new(&functions);
    let order = (0..buckets.len()).flat_map(|bucket| buckets.items(bucket));
    order.map(|index| &records[index]).collect()
}

/// The stacks that records refer to, each once.
fn used_stacks(profile: &HeapProfile, records: &[&Record]) -> Vec<StackId> {
    let mut is_listed = vec![false; profile.stacks.stack_count()];
    let stacks = records.iter().flat_map(|record| {
        let allocations = record.allocation_sites.iter().map(|site| site.stack);
        allocations.chain(record.call_sites.iter().map(|site| site.stack))
    });
    stacks
        .filter(|stack| !std::mem::replace(&mut is_listed[stack.index()], true))
        .collect()
}

fn write_summary(out: &mut Vec<u8>, mut summary: HeapSummary) {
    let figures = summary.figures();
    out.put_u32(figures.len() as u32);
    figures.into_iter().for_each(|figure| out.put_word(*figure));
}

fn write_frame(out: &mut Vec<u8>, frame: &Frame) {
    out.put_word(frame.function.0);
    out.put_u32(frame.line_offset);
    out.put_u32(frame.column);
    out.push(frame.is_inline.into());
}

struct RecordWriter<'a> {
    profile: &'a HeapProfile,
    version: u32,
    fields: Vec<Field>,
    /// Each used stack's key or its index in the radix tree, by the index of its id.
    references: Vec<u32>,
}

impl RecordWriter<'_> {
    fn record(&self, out: &mut Vec<u8>, record: &Record) {
        out.put_word(record.allocation_sites.len() as u64);
        for site in &record.allocation_sites {
            self.stack(out, site.stack);
            let block = self.profile.block_of(site);
            for field in &self.fields {
                out.extend_from_slice(&block.0[field.range()]);
            }
        }
        out.put_word(record.call_sites.len() as u64);
        for site in &record.call_sites {
            self.stack(out, site.stack);
            if self.version >= CALLEES_SINCE {
                out.put_word(site.callees.len() as u64);
                site.callees
                    .iter()
                    .for_each(|callee| out.put_word(callee.0));
            }
        }
    }

    fn stack(&self, out: &mut Vec<u8>, stack: StackId) {
        if self.version >= RADIX_TREE_SINCE {
            out.put_u32(self.references[stack.index()]);
        } else if self.version >= STACK_TABLE_SINCE {
            out.put_word(self.references[stack.index()].into());
        } else {
            out.put_word(self.profile.stacks.depth(stack).into());
            self.frame_keys(out, stack);
        }
    }

    fn frame_keys(&self, out: &mut Vec<u8>, stack: StackId) {
        for (_, frame) in self.profile.stacks.walk(stack) {
            out.put_word(frame.0.into());
        }
    }
}
