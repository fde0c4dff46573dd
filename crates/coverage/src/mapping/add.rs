//! Adds a binary's functions to a [`Mapping`].
//!
//! Shared code lies in the same order in each binary. So a record is first sought right after the
//! previous one, which spares the cache misses of a hash table.

use std::collections::hash_map::Entry;
use std::ffi::OsString;
use std::fs;

use foldhash::{HashMap, HashMapExt};
use instrlower_profdata::NameHash;

use super::{BodyId, FileListId, Fingerprint, Holder, Mapping, Record, SourceId};
use crate::binary::{Binary, Object};
use crate::decode::{self, Body, Budget, ByteOrder, RawRecord};
use crate::error::{BinaryError, Result};

impl Mapping {
    /// Adds a binary's functions. Binaries are numbered from 0, in the order in which they are added.
    ///
    /// After an error the mapping is as it was.
    pub fn add(&mut self, binary: &Binary) -> Result<(), BinaryError> {
        let lengths = self.lengths();
        let added = self.add_objects(binary);
        if added.is_err() {
            self.truncate(lengths);
        }
        added
    }

    fn lengths(&self) -> [usize; 9] {
        [
            self.records.len(),
            self.sources.len(),
            self.file_lists.len(),
            self.bodies.len(),
            self.decoded.len(),
            self.names.len(),
            self.name_text.len(),
            self.name_chunks.len(),
            self.file_tables.len(),
        ]
    }

    fn truncate(&mut self, lengths: [usize; 9]) {
        let [
            records,
            sources,
            lists,
            bodies,
            decoded,
            names,
            text,
            chunks,
            tables,
        ] = lengths;
        self.records.truncate(records);
        self.sources.truncate(sources);
        self.real_paths
            .iter_mut()
            .for_each(|paths| paths.truncate(sources));
        self.file_lists.truncate(lists);
        self.bodies.truncate(bodies);
        self.decoded.truncate(decoded);
        self.names.truncate(names);
        self.name_text.truncate(text);
        for place in self.names.values_mut().filter(|place| place.end > text) {
            *place = 0..0;
        }
        self.name_chunks.truncate(chunks);
        self.file_tables.truncate(tables);
    }

    fn add_objects(&mut self, binary: &Binary) -> Result<()> {
        let known = self.records.len();
        let mut budget = Budget::for_size(binary.mapping_size());
        let (mut records, mut tables) = (Vec::new(), Vec::new());
        for object in &binary.objects {
            self.add_object(object, &mut budget, &mut records)?;
            if !object.sections.pieces.is_empty() {
                let section = object.read(&object.open()?, &object.sections.pieces)?;
                self.tables.decode(decode::tables(&section)?, &mut tables)?;
            }
        }
        let new = self.records[known..].iter();
        let new = new.map(|record| (self.files(record), self.body(record)));
        self.extents = self.extents.widened(new, binary.mapping_size())?;
        self.tables.add(tables);
        self.binaries.push(Holder {
            path: binary.path().to_owned(),
            records,
        });
        Ok(())
    }

    fn add_object(
        &mut self,
        object: &Object,
        budget: &mut Budget,
        ids: &mut Vec<u32>,
    ) -> Result<()> {
        let (file, sections) = (object.open()?, &object.sections);
        let tables = object.read(&file, &sections.file_tables)?;
        self.add_file_tables(&tables, object.order(), budget)?;

        let known = self.records.len();
        let functions = object.read(&file, &sections.functions)?;
        for record in self.one_record_per_name(&functions, object.order())? {
            let next = ids.last().map_or(0, |id| id + 1);
            if self.records.get_index(next as usize) == Some(&record) {
                ids.push(next);
            } else if !self.body(&record).regions.is_empty() {
                ids.push(self.records.insert_full(record).0 as u32);
            }
        }
        drop(functions);

        let lacks_names = |mapping: &Self| {
            let mut new = mapping.records[known..].iter();
            new.any(|record| mapping.names[record.name_index as usize].is_empty())
        };
        if lacks_names(self) {
            self.add_names(&object.read(&file, &sections.names)?, budget)?;
            if lacks_names(self) {
                return Err(BinaryError::damaged("a function's name is missing"));
            }
        }
        Ok(())
    }

    fn add_file_tables(
        &mut self,
        section: &[u8],
        order: ByteOrder,
        budget: &mut Budget,
    ) -> Result<()> {
        for table in decode::file_tables(section, order) {
            let table = table?;
            let hash = NameHash::of(table.encoded);
            if !self.file_tables.contains_key(&hash) {
                let paths = table.paths(budget)?.into_iter();
                let ids = paths.map(|path| self.intern_source(path)).collect();
                self.file_tables.insert(hash, (table.first_index(), ids));
            }
        }
        Ok(())
    }

    fn intern_source(&mut self, path: OsString) -> SourceId {
        if let Some(real_paths) = &mut self.real_paths
            && !self.sources.contains(&path)
            && let (index, false) =
                real_paths.insert_full(fs::canonicalize(&path).unwrap_or((&path).into()))
        {
            return SourceId(index as u32);
        }
        SourceId(self.sources.insert_full(path).0 as u32)
    }

    /// An inline function has a record from each translation unit that does not use it, besides the
    /// one that belongs to its code. Otherwise the first record of a name stands.
    fn one_record_per_name(&mut self, section: &[u8], order: ByteOrder) -> Result<Vec<Record>> {
        let count = decode::records(section, order).count();
        let mut records: Vec<Record> = Vec::with_capacity(count);
        let mut places = HashMap::with_capacity(count);
        // A table that grows by steps is rehashed at each.
        self.decoded
            .reserve(count.saturating_sub(self.decoded.len()));
        self.names.reserve(count.saturating_sub(self.names.len()));
        self.records
            .reserve(count.saturating_sub(self.records.len()));
        let (mut files, mut next) = (Vec::new(), 0);
        for raw in decode::records(section, order) {
            let index = self.intern(&raw?, next, &mut files)?;
            let record = self.decoded[index];
            next = index + 1;
            match places.entry(record.name_index) {
                Entry::Vacant(place) => {
                    place.insert(records.len() as u32);
                    records.push(record);
                }
                Entry::Occupied(place) => {
                    let earlier = &mut records[*place.get() as usize];
                    if self.is_unused(earlier) && !self.is_unused(&record) {
                        *earlier = record;
                    }
                }
            }
        }
        Ok(records)
    }

    /// Whether a record stands for a function that the compiler made no code of.
    pub(crate) fn is_unused(&self, record: &Record) -> bool {
        record.hash.0 == 0 && self.body(record).counters == 0
    }

    /// Returns the record's index in `decoded`, which may well be `guess`. `files` is scratch space.
    fn intern(
        &mut self,
        raw: &RawRecord,
        guess: usize,
        files: &mut Vec<SourceId>,
    ) -> Result<usize> {
        let fingerprint = Fingerprint::of(raw.encoded, 0);
        if self
            .decoded
            .get_index(guess)
            .is_some_and(|(key, _)| *key == fingerprint)
        {
            return Ok(guess);
        }
        if let Some(index) = self.decoded.get_index_of(&fingerprint) {
            return Ok(index);
        }
        let (first, table) = (self.file_tables.get(&raw.file_table))
            .ok_or_else(|| BinaryError::damaged("a function's table of source files is missing"))?;
        let encoded = raw.split(*first, table, files)?;
        let list = match self.file_lists.get_index_of(&files[..]) {
            Some(index) => index,
            None => self.file_lists.insert_full(files[..].into()).0,
        };
        let body = (self.bodies).entry(Fingerprint::of(encoded, files.len() as u64));
        let name = self.names.entry(raw.name);
        let name_index = name.index() as u32;
        name.or_default();
        let record = Record {
            name: raw.name,
            name_index,
            hash: raw.hash,
            files: FileListId(list as u32),
            body: BodyId(body.index() as u32),
        };
        if let indexmap::map::Entry::Vacant(body) = body {
            body.insert(Body::decode(encoded, files.len())?);
        }
        Ok(self.decoded.insert_full(fingerprint, record).0)
    }

    fn add_names(&mut self, section: &[u8], budget: &mut Budget) -> Result<()> {
        for chunk in decode::name_chunks(section)? {
            if !self.name_chunks.insert(Fingerprint::of(chunk.encoded, 0)) {
                continue;
            }
            let text = chunk.unpack(budget)?;
            budget.spend(decode::split_names(&text).count() * size_of::<(NameHash, &[u8])>())?;
            // Apart from the hashing, the lookups can wait for memory at the same time.
            let names = decode::split_names(&text).map(|name| &text[name]);
            for (hash, name) in Vec::from_iter(names.map(|name| (NameHash::of(name), name))) {
                let place = self.names.entry(hash).or_default();
                if place.start == place.end {
                    *place = self.name_text.len()..self.name_text.len() + name.len();
                    self.name_text.extend_from_slice(name);
                }
            }
        }
        Ok(())
    }
}
