//! Writes indexed profiles, from version 7 on.

use std::io::Write;

use super::header::{Header, Layout, Section};
use super::order::{Buckets, record_order};
use crate::bytes::{Put, WORD};
use crate::profile::Record;
use crate::sections::{encode_names, value_block_size, write_binary_ids, write_value_block};
use crate::versioning::Choice;
use crate::{Function, Profile, ProfileKind, Summary, WriteError, memprof};

/// How much of the buckets is gathered for one write: little enough to stay in the cache.
const CHUNK_SIZE: usize = 128 << 10;

/// Writes a merged profile, which is sorted by name, as the chosen release would.
///
/// The buckets are nearly all of most files, and are streamed. The `frame`, which is all that comes
/// before and after them, is built in memory first, so that the header can be patched.
pub(crate) fn write(
    sink: &mut dyn Write,
    profile: &Profile,
    choice: &Choice,
) -> Result<(), WriteError> {
    let (layout, llvm_release) = (Layout::of(choice.version), choice.llvm_release);
    let mut frame = Vec::new();
    let mut header = Header::begin(&mut frame, layout, profile.kind);
    write_summary(&mut frame, profile, false);
    if profile.kind.contains(ProfileKind::CONTEXT_SENSITIVE) {
        write_summary(&mut frame, profile, true);
    }
    let buckets_start = frame.len();

    let names: Vec<&[Record]> = profile
        .table
        .records
        .chunk_by(|a, b| a.name_hash == b.name_hash)
        .collect();
    let buckets = Buckets::new(
        &names
            .iter()
            .map(|records| records[0].name_hash)
            .collect::<Vec<_>>(),
    );
    let sizes: Vec<_> = names
        .iter()
        .map(|records| item_size(profile, records, layout))
        .collect();
    frame.put_word(buckets.len() as u64);
    frame.put_word(names.len() as u64);
    let mut buckets_end = buckets_start;
    for bucket in 0..buckets.len() {
        let size = buckets
            .items(bucket)
            .map(|item| sizes[item])
            .reduce(|a, b| a + b);
        if let Some(size) = size {
            frame.put_word(buckets_end as u64);
            buckets_end += size_of::<u16>() + size;
        } else {
            frame.put_word(0);
        }
    }
    let table_start = buckets_end.next_multiple_of(WORD);
    header.open(Section::Table, table_start);
    write_last_sections(
        &mut frame,
        &mut header,
        table_start - buckets_start,
        profile,
        choice,
    )?;
    header.finish(&mut frame);

    let mut out = frame[..buckets_start].to_vec();
    for bucket in 0..buckets.len() {
        if let count @ 1.. = buckets.items(bucket).count() {
            out.extend_from_slice(&(count as u16).to_le_bytes());
        }
        for item in buckets.items(bucket) {
            let start = out.len();
            write_item(&mut out, profile, names[item], layout, llvm_release);
            assert_eq!(out.len() - start, sizes[item], "the offsets would be wrong");
        }
        if out.len() >= CHUNK_SIZE {
            sink.write_all(&out)?;
            out.clear();
        }
    }
    out.resize(out.len() + (table_start - buckets_end), 0);
    sink.write_all(&out)?;
    Ok(sink.write_all(&frame[buckets_start..])?)
}

/// In the file, these lie `shift` bytes further on than in the frame.
fn write_last_sections(
    frame: &mut Vec<u8>,
    header: &mut Header,
    shift: usize,
    profile: &Profile,
    choice: &Choice,
) -> Result<(), WriteError> {
    if let (Some(heap), Some(encoding)) = (&profile.heap, choice.memprof)
        && header.open(Section::MemProf, frame.len() + shift)
    {
        memprof::indexed::write(frame, shift, heap, encoding)?;
    }
    if header.open(Section::BinaryIds, frame.len() + shift) {
        write_binary_ids(frame, &profile.binary_ids);
    }
    if header.open(Section::VTableNames, frame.len() + shift) {
        let compressed = encode_names(&profile.vtable_names);
        frame.put_word(compressed.len() as u64);
        frame.extend(compressed);
        frame.pad_from(0);
    }
    if profile.kind.contains(ProfileKind::TEMPORAL_PROFILE)
        && header.open(Section::Traces, frame.len() + shift)
    {
        write_traces(frame, profile);
    }
    Ok(())
}

/// The number of bytes that [`write_item`] writes.
fn item_size(profile: &Profile, records: &[Record], layout: Layout) -> usize {
    let record_size = |record: &Record| {
        let bitmap_words = if layout.bitmaps {
            1 + record.bitmap.len as usize
        } else {
            0
        };
        WORD * (2 + record.counters.len as usize + bitmap_words)
            + value_block_size(profile.function_of(record))
    };
    3 * WORD + records[0].name.len as usize + records.iter().map(record_size).sum::<usize>()
}

/// As in LLVM, the hash's context-sensitive bit alone decides which summary a function is in. In a
/// front-end profile that bit is part of the hash, so half of the 64-bit hashes are in no summary.
fn write_summary(out: &mut Vec<u8>, profile: &Profile, context_sensitive: bool) {
    let summary = Summary::of(
        profile
            .functions()
            .filter(|function| function.hash().is_context_sensitive() == context_sensitive),
    );
    let fields = [
        summary.functions,
        summary.counters,
        summary.max_function_count,
        summary.max_function_count.max(summary.max_internal_count),
        summary.max_internal_count,
        summary.total,
    ];
    out.put_word(fields.len() as u64);
    out.put_word(Summary::DEFAULT_CUTOFFS.len() as u64);
    fields.into_iter().for_each(|field| out.put_word(field));
    for cutoff in summary.cutoffs(&Summary::DEFAULT_CUTOFFS) {
        out.put_word(cutoff.per_million.into());
        out.put_word(cutoff.min_count);
        out.put_word(cutoff.counters);
    }
}

/// Writes one name and its records.
fn write_item(
    out: &mut Vec<u8>,
    profile: &Profile,
    records: &[Record],
    layout: Layout,
    llvm_release: u32,
) {
    let name = profile.table.name(&records[0]);
    out.put_word(records[0].name_hash.0);
    out.put_word(name.len() as u64);
    let data_size_position = out.len();
    out.put_word(0);
    out.extend_from_slice(name);
    if let [only] = records {
        write_record(out, profile.function_of(only), layout);
    } else {
        let hashes: Vec<_> = records.iter().map(|record| record.hash).collect();
        for index in record_order(&hashes, llvm_release) {
            write_record(out, profile.function_of(&records[index]), layout);
        }
    }
    let data_size = out.len() - (data_size_position + WORD + name.len());
    out.patch_word(data_size_position, data_size as u64);
}

fn write_record(out: &mut Vec<u8>, function: Function, layout: Layout) {
    out.put_word(function.hash().0);
    out.put_word(function.counters().len() as u64);
    function
        .counters()
        .iter()
        .for_each(|&count| out.put_word(count));
    if layout.bitmaps {
        out.put_word(function.bitmap().len() as u64);
        function
            .bitmap()
            .iter()
            .for_each(|&byte| out.put_word(byte.into()));
    }
    write_value_block(out, function);
}

fn write_traces(out: &mut Vec<u8>, profile: &Profile) {
    out.put_word(profile.traces.len() as u64);
    out.put_word(profile.traces_seen);
    for trace in &profile.traces {
        out.put_word(trace.weight);
        out.put_word(trace.functions.len() as u64);
        trace.functions.iter().for_each(|name| out.put_word(name.0));
    }
}
