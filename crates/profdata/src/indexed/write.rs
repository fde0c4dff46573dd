//! Writes indexed profiles, from version 7 on.

use super::header::{Header, Layout, Section};
use super::order::{Buckets, record_order};
use crate::bytes::{Put, WORD};
use crate::profile::Record;
use crate::sections::{pack_names, write_binary_ids, write_value_block};
use crate::{Function, Profile, ProfileKind, Summary};

/// Writes a merged profile, which is sorted by name, as the given release would.
pub(crate) fn write(profile: &Profile, layout: Layout, llvm_release: u32) -> Vec<u8> {
    let mut out = Vec::with_capacity(likely_size(profile));
    let mut header = Header::begin(&mut out, layout, profile.kind);
    write_summary(&mut out, profile, false);
    if profile.kind.contains(ProfileKind::CONTEXT_SENSITIVE) {
        write_summary(&mut out, profile, true);
    }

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
    let mut offsets = vec![0; buckets.len()];
    for (bucket, offset) in offsets.iter_mut().enumerate() {
        let count = buckets.items(bucket).count();
        if count > 0 {
            *offset = out.len() as u64;
            out.extend_from_slice(&(count as u16).to_le_bytes());
            for item in buckets.items(bucket) {
                write_item(&mut out, profile, names[item], layout, llvm_release);
            }
        }
    }
    out.pad_from(0);
    header.open(Section::Table, &out);
    out.put_word(offsets.len() as u64);
    out.put_word(names.len() as u64);
    offsets.iter().for_each(|&offset| out.put_word(offset));

    if header.open(Section::BinaryIds, &out) {
        write_binary_ids(&mut out, &profile.binary_ids);
    }
    if header.open(Section::VTableNames, &out) {
        let packed = pack_names(&profile.vtable_names);
        out.put_word(packed.len() as u64);
        out.extend(packed);
        out.pad_from(0);
    }
    if profile.kind.contains(ProfileKind::TEMPORAL_PROFILE) && header.open(Section::Traces, &out) {
        write_traces(&mut out, profile);
    }
    header.finish(&mut out);
    out
}

/// A little more than most files need, since growing the buffer would copy it.
fn likely_size(profile: &Profile) -> usize {
    let values: usize = profile.sites.iter().map(|site| 2 + 2 * site.len()).sum();
    let words =
        16 * profile.table.records.len() + profile.counters.len() + profile.bitmaps.len() + values;
    profile.table.names.len() + WORD * words
}

/// The hash alone decides which summary a function is in, even in a front-end profile, where the
/// bit means nothing and half of the 64-bit hashes are therefore in neither.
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
        write_record(out, profile.function(only), layout);
    } else {
        let hashes: Vec<_> = records.iter().map(|record| record.hash).collect();
        for index in record_order(&hashes, llvm_release) {
            write_record(out, profile.function(&records[index]), layout);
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
