//! Turns the addresses that value sites saw into name hashes, which mean the same in every run.

use foldhash::HashMap;
use instrlower_format::raw::RecordField;

use super::header::Header;
use crate::bytes::WORD;
use crate::profile::{FunctionTable, Site};
use crate::{NameHash, ValueCount, ValueKind};

/// The value of a target that has no record.
const UNKNOWN: u64 = 0;

/// Where a vtable was loaded.
pub(crate) struct VTable {
    pub name: NameHash,
    pub address: u64,
    pub size: u64,
}

/// [`resolve_targets`], with a raw profile's sections of function records and vtable records.
pub(super) fn resolve_raw_targets(
    header: &Header,
    records: &[u8],
    vtables: &[u8],
    table: &FunctionTable,
    sites: &mut [Site],
) {
    if sites.iter().all(Site::is_empty) {
        return;
    }
    let layout = header.record_layout;
    let address = |bytes| header.pointer(bytes, layout.offset(RecordField::FunctionAddress));
    let addresses = records.chunks_exact(layout.size).map(address);
    let functions = addresses.zip(table.records.iter().map(|record| record.name_hash));
    let vtable = |bytes| VTable {
        name: NameHash(header.order.u64(bytes, 0)),
        address: header.pointer(bytes, WORD),
        size: header.order.u32(bytes, WORD + header.pointer_size).into(),
    };
    let vtables = vtables.chunks_exact(header.vtable_record_size());
    resolve_targets(functions, vtables.map(vtable), table, sites);
}

/// `functions` are addresses and names, in the order of their records. The first at an address wins.
pub(crate) fn resolve_targets(
    functions: impl Iterator<Item = (u64, NameHash)>,
    vtables: impl Iterator<Item = VTable>,
    table: &FunctionTable,
    sites: &mut [Site],
) {
    resolve_callees(functions, table, sites);
    resolve_vtables(vtables, table, sites);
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
fn resolve_callees(
    functions: impl Iterator<Item = (u64, NameHash)>,
    table: &FunctionTable,
    sites: &mut [Site],
) {
    let mut callees = HashMap::default();
    for_each_value(table, sites, ValueKind::CallTarget, |seen| {
        callees.insert(seen.value, UNKNOWN);
    });
    for (address, function) in functions {
        if address != 0
            && let Some(name @ &mut UNKNOWN) = callees.get_mut(&address)
        {
            *name = function.0;
        }
    }
    for_each_value(table, sites, ValueKind::CallTarget, |seen| {
        seen.value = callees[&seen.value]
    });
}

/// An object points into the middle of its vtable, so vtables are found by range.
fn resolve_vtables(
    vtables: impl Iterator<Item = VTable>,
    table: &FunctionTable,
    sites: &mut [Site],
) {
    let range_and_name = |vtable: VTable| {
        let end = vtable.address.saturating_add(vtable.size);
        (vtable.address, end, vtable.name.0)
    };
    let mut ranges: Vec<_> = vtables.map(range_and_name).collect();
    ranges.retain(|&(start, ..)| start != 0);
    ranges.sort_unstable();
    for_each_value(table, sites, ValueKind::VTable, |seen| {
        let begun = &ranges[..ranges.partition_point(|&(start, ..)| start <= seen.value)];
        let around = begun.last().filter(|&&(_, end, _)| seen.value < end);
        seen.value = around.map_or(UNKNOWN, |&(.., name)| name);
    });
}
