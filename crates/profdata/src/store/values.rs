//! Adds up the value profiles of a run's processes.

use std::collections::BTreeMap;

use foldhash::HashMap;
use instrlower_format::Malformed;
use instrlower_format::store::run::Kind;
use instrlower_format::store::values::Item;

use super::blocks::{Block, Listing};
use crate::profile::{FunctionTable, Site};
use crate::raw::{VTable, resolve_targets};
use crate::{NameHash, Profile, ReadError, ValueCount};

pub(super) struct Values {
    /// With name hashes for addresses.
    pub sites: Vec<Site>,
    /// The indexes of the function records that have values, in any order and with repeats.
    pub active_records: Vec<u32>,
}

impl Values {
    /// `blank` is the build's profile.
    pub fn read(listing: &Listing, blank: &Profile) -> Result<Self, ReadError> {
        let mut sum = Sum {
            table: &blank.table,
            values: Self {
                sites: blank.sites.clone(),
                active_records: Vec::new(),
            },
            positions: HashMap::default(),
            functions: Vec::new(),
            vtables: Vec::new(),
        };
        for process in listing.processes.values() {
            // A block stands in for the earlier ones since the same reset.
            let blocks = process.blocks.iter().filter(|it| it.kind == Kind::Values);
            let mut latest = BTreeMap::new();
            latest.extend(blocks.map(|block| (block.fields.detail, block)));
            for block in latest.into_values() {
                (sum.add(block))
                    .map_err(|Malformed| block.malformed("has values that do not fit the build"))?;
            }
        }
        Ok(sum.finish())
    }
}

/// Values are added by address, since all processes of a run have the image at the same one.
struct Sum<'a> {
    table: &'a FunctionTable,
    values: Values,
    /// Where each site has each value that an earlier block brought.
    positions: HashMap<(usize, u64), usize>,
    /// Each record's index and address.
    functions: Vec<(usize, u64)>,
    vtables: Vec<VTable>,
}

impl Sum<'_> {
    fn add(&mut self, block: &Block) -> Result<(), Malformed> {
        // A value that one block lists twice stays so, as in a raw profile.
        let mut new_positions = Vec::new();
        for item in Item::all_in(&block.contents) {
            match item? {
                Item::Seen {
                    record,
                    site,
                    value,
                    count,
                } => {
                    let record = index_below(self.table.records.len(), record)?;
                    let span = self.table.records[record].sites.all();
                    let index = span.start as usize + index_below(span.len as usize, site)?;
                    let site = &mut self.values.sites[index];
                    if let Some(&known) = self.positions.get(&(index, value)) {
                        site[known].count = site[known].count.saturating_add(count);
                    } else {
                        new_positions.push(((index, value), site.len()));
                        site.push(ValueCount { value, count });
                        self.values.active_records.push(record as u32);
                    }
                }
                Item::Function { record, address } => {
                    let record = index_below(self.table.records.len(), record)?;
                    self.functions.push((record, address));
                }
                Item::VTable {
                    name_hash,
                    address,
                    size,
                } => self.vtables.push(VTable {
                    name: NameHash(name_hash),
                    address,
                    size,
                }),
            }
        }
        self.positions.extend(new_positions);
        Ok(())
    }

    fn finish(mut self) -> Values {
        if !self.values.active_records.is_empty() {
            self.functions.sort_unstable();
            let functions = (self.functions.iter())
                .map(|&(record, address)| (address, self.table.records[record].name_hash));
            let vtables = self.vtables.into_iter();
            resolve_targets(functions, vtables, self.table, &mut self.values.sites);
        }
        self.values
    }
}

fn index_below(limit: usize, index: u64) -> Result<usize, Malformed> {
    match index < limit as u64 {
        true => Ok(index as usize),
        false => Err(Malformed),
    }
}
