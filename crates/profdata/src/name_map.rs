//! A map keyed by name hashes, which it does not hash again.
//!
//! Besides saving that work, this keeps the map in the order of an indexed file's buckets, so
//! looking a file's names up walks through memory instead of jumping about in it.

use std::collections::HashMap;
use std::hash::{BuildHasherDefault, Hasher};

use crate::NameHash;

/// Insert only hashes that were computed or checked: a file can claim any, all alike.
pub(crate) type NameMap<V> = HashMap<NameHash, V, BuildHasherDefault<IdentityHasher>>;

#[derive(Default)]
pub(crate) struct IdentityHasher(u64);

impl Hasher for IdentityHasher {
    fn write_u64(&mut self, hash: u64) {
        self.0 = hash;
    }

    fn write(&mut self, _: &[u8]) {
        unreachable!("a name hash is one u64");
    }

    fn finish(&self) -> u64 {
        self.0
    }
}
