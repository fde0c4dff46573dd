//! Turns the addresses that value sites saw into name hashes, which mean the same in every run.

use foldhash::HashMap;
use instrlower_format::raw::RecordField;

use super::header::Header;
use crate::bytes::WORD;
use crate::profile::{FunctionTable, Site};
use crate::{ValueCount, ValueKind};

/// The value of a target that has no record.
const UNKNOWN: u64 = 0;

pub(super) fn resolve_targets(
    header: &Header,
    records: &[u8],
    vtables: &[u8],
    table: &FunctionTable,
    sites: &mut [Site],
) {
    if sites.iter().all(Site::is_empty) {
        return;
    }
    resolve_callees(header, records, table, sites);
    resolve_vtables(header, vtables, table, sites);
}

fn for_each_value(
    table: &FunctionTable,
    sites: &mut [Site],
    kind: ValueKind,
    mut visit: impl FnMut(&mut ValueCount),
) {
    for record in table
        .records
        .iter()
        .filter(|record| record.sites.counts[kind as usize] > 0)
    {
        sites[record.sites.of(kind).range()]
            .iter_mut()
            .flatten()
            .for_each(&mut visit);
    }
}

/// Few functions are ever called indirectly, so the map holds the callees, not all records.
fn resolve_callees(header: &Header, records: &[u8], table: &FunctionTable, sites: &mut [Site]) {
    let mut callees = HashMap::default();
    for_each_value(table, sites, ValueKind::CallTarget, |seen| {
        callees.insert(seen.value, UNKNOWN);
    });
    let layout = header.record_layout;
    for (bytes, record) in records.chunks_exact(layout.size).zip(&table.records) {
        let address = header.pointer(bytes, layout.offset(RecordField::FunctionAddress));
        if address != 0
            && let Some(name @ &mut UNKNOWN) = callees.get_mut(&address)
        {
            *name = record.name_hash.0;
        }
    }
    for_each_value(table, sites, ValueKind::CallTarget, |seen| {
        seen.value = callees[&seen.value]
    });
}

/// An object points into the middle of its vtable, so vtables are found by range.
fn resolve_vtables(header: &Header, vtables: &[u8], table: &FunctionTable, sites: &mut [Site]) {
    let range_and_name = |bytes: &[u8]| {
        let start = header.pointer(bytes, WORD);
        let size = header.order.u32(bytes, WORD + header.pointer_size);
        (
            start,
            start.saturating_add(size.into()),
            header.order.u64(bytes, 0),
        )
    };
    let mut ranges: Vec<_> = vtables
        .chunks_exact(header.vtable_record_size())
        .map(range_and_name)
        .collect();
    ranges.retain(|&(start, ..)| start != 0);
    ranges.sort_unstable();
    for_each_value(table, sites, ValueKind::VTable, |seen| {
        let begun = &ranges[..ranges.partition_point(|&(start, ..)| start <= seen.value)];
        let around = begun.last().filter(|&&(_, end, _)| seen.value < end);
        seen.value = around.map_or(UNKNOWN, |&(.., name)| name);
    });
}
