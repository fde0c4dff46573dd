//! The tables of all binaries, and the counters that belong to them.

use std::borrow::Cow;

use foldhash::HashMap;
use instrlower_format::precise::RecordName;
use instrlower_profdata::{FunctionHash, NameHash, Profile};

use crate::decode::{Body, RawTable, Table};
use crate::error::Result;
use crate::mapping::Record;

/// A function has a table for each way in which it was compiled: mostly one, or without `precise` none.
///
/// Its *joined* counters are those that its body refers to, less what forked children have repeated of
/// them, and then those of each table's pieces. Such arrays add up like any other counters, with wrapping.
#[derive(Debug, Default)]
pub(crate) struct Tables {
    by_function: HashMap<(NameHash, FunctionHash), Layouts>,
    /// The function of each second record, by that record's name.
    owners: HashMap<NameHash, (NameHash, FunctionHash)>,
}

#[derive(Debug)]
struct Layouts {
    record_name: NameHash,
    /// Each with the hash of its record.
    tables: Vec<(FunctionHash, Table)>,
}

pub(crate) type NewTable = (RecordName, FunctionHash, Table);

fn identity(name: RecordName) -> (NameHash, FunctionHash) {
    (NameHash(name.name_hash), FunctionHash(name.hash))
}

impl Tables {
    /// Decodes those that are not known yet.
    pub fn decode(&self, raw: Vec<RawTable>, new: &mut Vec<NewTable>) -> Result<()> {
        let mut seen = foldhash::HashSet::default();
        for raw in raw {
            let layout = FunctionHash(raw.layout);
            if !self.has(raw.name, layout) && seen.insert((identity(raw.name), layout)) {
                new.push((raw.name, layout, raw.decode()?));
            }
        }
        Ok(())
    }

    pub fn add(&mut self, new: Vec<NewTable>) {
        for (name, layout, table) in new {
            if !self.has(name, layout) {
                let record_name = NameHash::of(name.to_string().as_bytes());
                self.owners.insert(record_name, identity(name));
                let tables = Vec::new();
                let layouts = (self.by_function.entry(identity(name))).or_insert(Layouts {
                    record_name,
                    tables,
                });
                layouts.tables.push((layout, table));
            }
        }
    }

    fn has(&self, name: RecordName, layout: FunctionHash) -> bool {
        let tables = self.by_function.get(&identity(name));
        tables.is_some_and(|it| it.tables.iter().any(|(other, _)| *other == layout))
    }

    fn of(&self, record: &Record) -> Option<&Layouts> {
        self.by_function.get(&(record.name, record.hash))
    }

    pub fn has_any(&self, record: &Record) -> bool {
        self.of(record).is_some()
    }

    /// The function whose second record has this name.
    pub fn owner(&self, record_name: NameHash) -> Option<(NameHash, FunctionHash)> {
        self.owners.get(&record_name).copied()
    }

    /// Joins a function's own counters, of which there are enough, with those of its pieces in a profile.
    pub fn join<'a>(
        &self,
        record: &Record,
        body: &Body,
        own: &'a [u64],
        profile: &Profile,
    ) -> Cow<'a, [u64]> {
        let Some(layouts) = self.of(record) else {
            return own.into();
        };
        let mut joined = self.with_own(record, body, own);
        for second in profile.functions_named(layouts.record_name) {
            self.add_pieces(record, body, second.hash(), second.counters(), &mut joined);
        }
        joined.into()
    }

    /// Joined counters in which no piece has run.
    pub fn with_own(&self, record: &Record, body: &Body, own: &[u64]) -> Vec<u64> {
        let tables = self.of(record).into_iter().flat_map(|it| &it.tables);
        let mut joined = own[..own.len().min(body.counters as usize)].to_vec();
        joined.resize(
            body.counters as usize + tables.map(|(_, it)| it.counted).sum::<usize>(),
            0,
        );
        joined
    }

    /// Adds the counters of a second record, if its layout is known.
    pub fn add_pieces(
        &self,
        record: &Record,
        body: &Body,
        layout: FunctionHash,
        counters: &[u64],
        joined: &mut [u64],
    ) {
        let (own, mut rest) = joined.split_at_mut(body.counters as usize);
        for (other, table) in self.of(record).into_iter().flat_map(|it| &it.tables) {
            let place = rest
                .split_off_mut(..table.counted)
                .expect("room for each table");
            if *other == layout && counters.len() == table.counted + table.counters {
                let (pieces, repeated) = counters.split_at(table.counted);
                place.copy_from_slice(pieces);
                for (count, repeated) in own.iter_mut().zip(repeated) {
                    *count = count.wrapping_sub(*repeated);
                }
            }
        }
    }

    /// Each table, with its part of joined counters.
    pub fn split<'a, 'c>(
        &'a self,
        record: &Record,
        body: &Body,
        joined: &'c [u64],
    ) -> impl Iterator<Item = (&'a Table, &'c [u64])> + use<'a, 'c> {
        let mut rest = &joined[body.counters as usize..];
        let tables = self.of(record).into_iter().flat_map(|it| &it.tables);
        tables.map_while(move |(_, table)| Some((table, rest.split_off(..table.counted)?)))
    }
}
