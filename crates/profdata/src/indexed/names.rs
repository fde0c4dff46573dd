//! Verifies each name against its stored hash, once for all the files of a merge.
//!
//! MD5 costs more than all the rest of reading, and even different programs share many names.

use std::hash::BuildHasher;
use std::sync::RwLock;

use foldhash::fast::RandomState;

use crate::name_map::NameMap;
use crate::profile::FunctionTable;
use crate::sections::RECORDS;
use crate::{NameHash, ReadError};

const UNPOISONED: &str = "no holder of this lock panics";

#[derive(Default)]
pub(crate) struct VerifiedNames {
    /// A fast hash of each name whose MD5 was found right.
    fingerprints: RwLock<NameMap<u64>>,
    fingerprinter: RandomState,
}

impl VerifiedNames {
    pub(super) fn verify(&self, table: &FunctionTable) -> Result<(), ReadError> {
        let mut unverified = Vec::new();
        let verified = self.fingerprints.read().expect(UNPOISONED);
        for of_name in table.records.chunk_by(|a, b| a.name == b.name) {
            let fingerprint = self.fingerprinter.hash_one(table.name(&of_name[0]));
            if verified.get(&of_name[0].name_hash) != Some(&fingerprint) {
                unverified.push((&of_name[0], fingerprint));
            }
        }
        drop(verified);
        if let Some((record, _)) = unverified
            .iter()
            .find(|(record, _)| NameHash::of(table.name(record)) != record.name_hash)
        {
            let name = String::from_utf8_lossy(table.name(record));
            return Err(ReadError::malformed(
                RECORDS,
                format!("the name {name:?} does not match its stored hash"),
            ));
        }
        if !unverified.is_empty() {
            let fingerprints = unverified
                .iter()
                .map(|&(record, fingerprint)| (record.name_hash, fingerprint));
            self.fingerprints
                .write()
                .expect(UNPOISONED)
                .extend(fingerprints);
        }
        Ok(())
    }
}
