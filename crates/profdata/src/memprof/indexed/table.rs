//! The section's chained hash tables, whose keys are words and their own hashes.
//!
//! The buckets come first, each a 16-bit count and that many items. An item is its hash, its key's
//! size (in some tables), its data's size, its key and its data. After padding comes the index: the
//! numbers of buckets and of items, and each bucket's offset, or 0 if it is empty.

use crate::bytes::{ByteOrder, Cursor, Put, WORD};
use crate::indexed::bucket_count;
use crate::{ReadError, WriteError};

#[derive(Clone, Copy)]
pub(super) struct Table {
    /// What errors call it.
    name: &'static str,
    stores_key_size: bool,
}

impl Table {
    pub const RECORDS: Self = Self::new(super::RECORDS, true);
    pub const FRAMES: Self = Self::new(super::FRAMES, true);
    pub const STACKS: Self = Self::new(super::STACKS, false);

    const fn new(name: &'static str, stores_key_size: bool) -> Self {
        Self {
            name,
            stores_key_size,
        }
    }

    /// Reads from the first bucket to the end of the index. `read_item` gets each key, and must use
    /// up its data.
    pub fn read(
        self,
        cursor: &mut Cursor,
        index_offset: u64,
        mut read_item: impl FnMut(u64, &mut Cursor) -> Result<(), ReadError>,
    ) -> Result<(), ReadError> {
        let name = self.name;
        let malformed = |cause: String| Err(ReadError::malformed(name, cause));
        let mut buckets = cursor.subcursor_to(index_offset, name)?;
        let (bucket_count, item_count) = (cursor.word(name)?, cursor.word(name)?);
        let offsets = ByteOrder::Little.words(cursor.array(bucket_count, WORD, name)?);
        let mut items_found = 0;
        for (bucket, offset) in (0..).zip(offsets).filter(|&(_, offset)| offset != 0) {
            let next = buckets.position() as u64;
            if offset != next {
                return malformed(format!(
                    "the index puts a bucket at offset {offset}, but the next is at {next}"
                ));
            }
            for _ in 0..buckets.u16(name)? {
                let (start, hash) = (buckets.position(), buckets.word(name)?);
                let is_word = !self.stores_key_size || buckets.word(name)? == WORD as u64;
                let (size, key) = (buckets.word(name)?, buckets.word(name)?);
                if !is_word || key != hash || hash & (bucket_count - 1) != bucket {
                    return malformed(format!("the item at offset {start} has a wrong key"));
                }
                let mut data = buckets.subcursor(size, name)?;
                read_item(key, &mut data)?;
                if !data.rest().is_empty() {
                    return malformed(format!("the item at offset {start} has bytes left over"));
                }
                items_found += 1;
            }
        }
        if items_found != item_count {
            return malformed(format!("wanted {item_count} items, found {items_found}"));
        }
        Ok(())
    }

    /// Writes keys with their values, and returns the offset of the index. Items that share a bucket
    /// keep their order. In the file, `out` lies `shift` bytes further on: a whole number of words.
    pub fn write<T>(
        self,
        out: &mut Vec<u8>,
        shift: usize,
        items: impl Iterator<Item = (u64, T)>,
        mut write_value: impl FnMut(&mut Vec<u8>, &T),
    ) -> Result<u64, WriteError> {
        let mut items: Vec<_> = items.collect();
        let mut offsets = vec![0; bucket_count(items.len())];
        let mask = offsets.len() - 1;
        let bucket_of = |&(key, _): &(u64, T)| key as usize & mask;
        items.sort_by_key(bucket_of);
        for bucket in items.chunk_by(|a, b| bucket_of(a) == bucket_of(b)) {
            offsets[bucket_of(&bucket[0])] = (out.len() + shift) as u64;
            let count = u16::try_from(bucket.len()).map_err(|_| WriteError::CollidingGuids)?;
            out.extend_from_slice(&count.to_le_bytes());
            for (key, value) in bucket {
                out.put_word(*key);
                if self.stores_key_size {
                    out.put_word(WORD as u64);
                }
                let size_position = out.len();
                out.put_word(0);
                out.put_word(*key);
                let start = out.len();
                write_value(out, value);
                out.patch_word(size_position, (out.len() - start) as u64);
            }
        }
        out.pad_from(0);
        let index_offset = (out.len() + shift) as u64;
        out.put_word(offsets.len() as u64);
        out.put_word(items.len() as u64);
        offsets.into_iter().for_each(|offset| out.put_word(offset));
        Ok(index_offset)
    }
}
