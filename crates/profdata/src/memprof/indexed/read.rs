//! Reads the section in every version. No count in the file sizes an allocation.

use foldhash::{HashMap, HashSet};

use super::header::{Header, Part};
use super::radix_tree::RadixTree;
use super::table::Table;
use super::{FRAME_SIZE, FRAMES, HEADER, RECORDS, STACKS, data_access};
use crate::bytes::{Cursor, WORD};
use crate::limits::MemoryBudget;
use crate::memprof::block::{Field, MemInfoBlock, Schema};
use crate::memprof::model::{AllocationSite, CallSite, HeapProfile, Record, Sources};
use crate::memprof::stacks::{Frame, FrameId, StackId, Stacks};
use crate::memprof::summary::HeapSummary;
use crate::memprof::version::{
    CALLEES_SINCE, CHOICE_OF_FIELDS_SINCE, RADIX_TREE_SINCE, STACK_TABLE_SINCE, SUMMARY_SINCE,
};
use crate::{NameHash, ReadError};

/// Reads the section at `offset` of `file`, and tells where it ends.
pub(crate) fn read(
    file: &Cursor,
    offset: u64,
    budget: &mut MemoryBudget,
) -> Result<(HeapProfile, usize), ReadError> {
    let mut cursor = file.at(offset, HEADER)?;
    let header = Header::read(&mut cursor)?;
    let mut profile = HeapProfile::default();
    if header.version >= SUMMARY_SINCE {
        profile.stored_summary = Some(read_summary(&mut cursor)?);
    }
    let fields = read_schema(&mut cursor)?;

    let (mut stacks, stacks_end) = if header.version >= RADIX_TREE_SINCE {
        read_arrays(&mut cursor, &header, &mut profile.stacks)?
    } else {
        // The records come first, so if the file is cut among them, that is what to report.
        (cursor.clone()).subcursor_to(header.offset(Part::RecordIndex), RECORDS)?;
        read_tables(file, &header, &mut profile.stacks)?
    };
    let mut functions = HashSet::default();
    let index_offset = header.offset(Part::RecordIndex);
    Table::RECORDS.read(&mut cursor, index_offset, |function, data| {
        if !functions.insert(function) {
            let cause = format!("the function {function:#x} has two records");
            return Err(ReadError::malformed(RECORDS, cause));
        }
        let mut record = Record {
            function: NameHash(function),
            ..Record::default()
        };
        for _ in 0..data.word(RECORDS)? {
            let stack = stacks.read(data, &mut profile.stacks)?;
            let block = profile.push_block(read_block(data, &fields)?);
            record
                .allocation_sites
                .push(AllocationSite { stack, block });
        }
        for _ in 0..data.word(RECORDS)? {
            let stack = stacks.read(data, &mut profile.stacks)?;
            let callees = read_callees(data, header.version)?;
            record.call_sites.push(CallSite { stack, callees });
        }
        profile.records.push(record);
        Ok(())
    })?;
    if let offset @ 1.. = header.offset(Part::DataAccess) {
        cursor.subcursor_to(offset, HEADER)?;
        profile.data_access = data_access::read(&mut cursor, budget)?;
    }
    profile.is_in_table_order = true;
    profile.sources = sources(header.version, &fields, !profile.blocks.is_empty());
    Ok((profile, cursor.position().max(stacks_end)))
}

fn sources(version: u32, fields: &[Field], has_blocks: bool) -> Sources {
    let fields = fields.iter().copied().fold(Schema::default(), Schema::with);
    let mut sources = Sources {
        version,
        fields,
        ..Sources::default()
    };
    if version >= CHOICE_OF_FIELDS_SINCE {
        sources.chosen_fields = fields;
    }
    if has_blocks {
        sources.lost_fields = Schema::FULL.without(fields);
    }
    sources
}

/// Later releases may append figures without a new version.
fn read_summary(cursor: &mut Cursor) -> Result<HeapSummary, ReadError> {
    let count = cursor.u32(HEADER)?;
    let words = cursor
        .order
        .words(cursor.array(count.into(), WORD, HEADER)?);
    let mut summary = HeapSummary::default();
    for (figure, word) in summary.figures().into_iter().zip(words) {
        *figure = word;
    }
    Ok(summary)
}

/// The fields of each block, in the file's order.
fn read_schema(cursor: &mut Cursor) -> Result<Vec<Field>, ReadError> {
    let mut fields = Vec::new();
    for _ in 0..cursor.word(HEADER)? {
        let tag = cursor.word(HEADER)?;
        let Some(field) = Schema::FULL.fields().find(|field| field.tag() == tag) else {
            let cause = format!("field {tag} of a MemProf schema is not supported");
            return Err(ReadError::Unsupported(cause));
        };
        if fields.contains(&field) {
            let cause = format!("the schema has {} twice", field.name());
            return Err(ReadError::malformed(HEADER, cause));
        }
        fields.push(field);
    }
    Ok(fields)
}

fn read_block(data: &mut Cursor, fields: &[Field]) -> Result<MemInfoBlock, ReadError> {
    let mut block = MemInfoBlock::default();
    for field in fields {
        let bytes = &mut block.0[field.range()];
        bytes.copy_from_slice(data.take(bytes.len() as u64, RECORDS)?);
    }
    Ok(block)
}

fn read_callees(data: &mut Cursor, version: u32) -> Result<Vec<NameHash>, ReadError> {
    if version < CALLEES_SINCE {
        return Ok(Vec::new());
    }
    let count = data.word(RECORDS)?;
    let callees = data.order.words(data.array(count, WORD, RECORDS)?);
    Ok(callees.map(NameHash).collect())
}

fn read_frame(cursor: &mut Cursor, stacks: &mut Stacks) -> Result<FrameId, ReadError> {
    let (order, bytes) = (cursor.order, cursor.take(FRAME_SIZE as u64, FRAMES)?);
    Ok(stacks.add_frame(Frame {
        function: NameHash(order.u64(bytes, 0)),
        line_offset: order.u32(bytes, 8),
        column: order.u32(bytes, 12),
        is_inline: bytes[16] != 0,
    }))
}

/// What a record's references to stacks lead to.
enum StackSource<'a> {
    FrameTable(HashMap<u64, FrameId>),
    StackTable(HashMap<u64, StackId>),
    RadixTree(RadixTree<'a>),
}

impl StackSource<'_> {
    fn read(&mut self, data: &mut Cursor, stacks: &mut Stacks) -> Result<StackId, ReadError> {
        match self {
            Self::FrameTable(frames) => {
                let count = data.word(RECORDS)?;
                read_frame_keys(data, count, frames, stacks)
            }
            Self::StackTable(table) => look_up(table, data.word(RECORDS)?, STACKS),
            Self::RadixTree(tree) => tree.read(data.u32(RECORDS)?, stacks),
        }
    }
}

fn look_up<T: Copy>(table: &HashMap<u64, T>, key: u64, name: &'static str) -> Result<T, ReadError> {
    let absent = || ReadError::malformed(name, format!("none has the key {key:#x}, which is used"));
    table.get(&key).copied().ok_or_else(absent)
}

fn read_frame_keys(
    data: &mut Cursor,
    count: u64,
    frames: &HashMap<u64, FrameId>,
    stacks: &mut Stacks,
) -> Result<StackId, ReadError> {
    let keys = data.array(count, WORD, STACKS)?.as_chunks().0;
    keys.iter().try_rfold(StackId::EMPTY, |caller, &key| {
        let frame = look_up(frames, u64::from_le_bytes(key), FRAMES)?;
        Ok(stacks.push(caller, frame))
    })
}

/// Reads the tables that follow the records up to version 2, and tells where they end.
fn read_tables(
    file: &Cursor,
    header: &Header,
    stacks: &mut Stacks,
) -> Result<(StackSource<'static>, usize), ReadError> {
    let mut frames = HashMap::default();
    let mut cursor = file.at(header.offset(Part::Frames), FRAMES)?;
    Table::FRAMES.read(&mut cursor, header.offset(Part::FrameIndex), |key, data| {
        frames.insert(key, read_frame(data, stacks)?);
        Ok(())
    })?;
    if header.version < STACK_TABLE_SINCE {
        return Ok((StackSource::FrameTable(frames), cursor.position()));
    }
    let mut table = HashMap::default();
    let mut cursor = file.at(header.offset(Part::Stacks), STACKS)?;
    Table::STACKS.read(&mut cursor, header.offset(Part::StackIndex), |key, data| {
        let count = (data.rest().len() / WORD) as u64;
        table.insert(key, read_frame_keys(data, count, &frames, stacks)?);
        Ok(())
    })?;
    Ok((StackSource::StackTable(table), cursor.position()))
}

/// Reads the arrays that precede the records from version 3, and tells where they end.
fn read_arrays<'a>(
    cursor: &mut Cursor<'a>,
    header: &Header,
    stacks: &mut Stacks,
) -> Result<(StackSource<'a>, usize), ReadError> {
    let mut array = cursor.subcursor_to(header.offset(Part::Stacks), FRAMES)?;
    let mut frames = Vec::new();
    while !array.rest().is_empty() {
        frames.push(read_frame(&mut array, stacks)?);
    }
    let entries = cursor.subcursor_to(header.offset(Part::Records), STACKS)?;
    let tree = RadixTree::new(entries.rest(), frames);
    Ok((StackSource::RadixTree(tree), cursor.position()))
}
