//! The order in which `llvm-profdata` 17 and later lay out names and records.
//!
//! Readers accept any order. This one makes our output identical to theirs, and is whatever their
//! hash tables happen to give, so it is found by filling such tables.

use crate::{FunctionHash, NameHash};

/// The chained table of names that the file holds.
pub(crate) struct Buckets {
    /// The first item of each bucket.
    heads: Vec<u32>,
    /// The item that follows each item.
    next: Vec<u32>,
}

const END: u32 = u32::MAX;

/// The size of a finished table.
pub(crate) fn bucket_count(items: usize) -> usize {
    if items <= 2 {
        1
    } else {
        (4 * items / 3 + 1).next_power_of_two()
    }
}

impl Buckets {
    /// Inserts each name at the front of its bucket. LLVM takes those of counters in bytewise order.
    pub fn new(hashes: &[NameHash]) -> Self {
        let mut table = Self {
            heads: vec![END; 64],
            next: vec![END; hashes.len()],
        };
        for item in 0..hashes.len() {
            if 4 * (item + 1) >= 3 * table.len() {
                table.resize(2 * table.len(), hashes);
            }
            table.push_front(item as u32, hashes);
        }
        let fitting = bucket_count(hashes.len());
        if fitting != table.len() {
            table.resize(fitting, hashes);
        }
        table
    }

    pub fn len(&self) -> usize {
        self.heads.len()
    }

    /// A bucket's items, as indexes into the hashes.
    pub fn items(&self, bucket: usize) -> impl Iterator<Item = usize> {
        let present = |item: u32| (item != END).then_some(item as usize);
        std::iter::successors(present(self.heads[bucket]), move |&item| {
            present(self.next[item])
        })
    }

    fn push_front(&mut self, item: u32, hashes: &[NameHash]) {
        let bucket = hashes[item as usize].0 as usize & (self.len() - 1);
        self.next[item as usize] = std::mem::replace(&mut self.heads[bucket], item);
    }

    fn resize(&mut self, size: usize, hashes: &[NameHash]) {
        for mut item in std::mem::replace(&mut self.heads, vec![END; size]) {
            while item != END {
                let following = self.next[item as usize];
                self.push_front(item, hashes);
                item = following;
            }
        }
    }
}

/// Past this many probes for a hash, on average, the hashes were chosen to collide. No compiler
/// makes such a profile, so it is written in merge order rather than in quadratic time.
const PROBES_ALLOWED: usize = 256;

/// The order of the records that share a name, as indexes into their `hashes` in merge order.
/// It is the slot order of an open-addressed table.
pub(super) fn record_order(hashes: &[FunctionHash], llvm_release: u32) -> Vec<usize> {
    let mut probes_left = PROBES_ALLOWED * hashes.len();
    let mut insert = |slots: &mut [Option<usize>], record: usize| {
        let mut slot = first_slot(hashes[record], llvm_release);
        for step in 1.. {
            slot &= slots.len() - 1;
            if slots[slot].is_none() {
                break;
            }
            probes_left = probes_left.checked_sub(1)?;
            slot += step;
        }
        slots[slot] = Some(record);
        Some(())
    };
    let mut fill = || {
        let mut slots = vec![None; 4];
        for record in 0..hashes.len() {
            if 4 * (record + 1) >= 3 * slots.len() {
                let grown = vec![None; (2 * slots.len()).max(64)];
                for earlier in std::mem::replace(&mut slots, grown).into_iter().flatten() {
                    insert(&mut slots, earlier)?;
                }
            }
            insert(&mut slots, record)?;
        }
        Some(slots.into_iter().flatten().collect())
    };
    fill().unwrap_or_else(|| (0..hashes.len()).collect())
}

fn first_slot(FunctionHash(hash): FunctionHash, llvm_release: u32) -> usize {
    if llvm_release <= 18 {
        return hash.wrapping_mul(37) as usize;
    }
    let mixed = hash.wrapping_mul(0xbf58_476d_1ce4_e5b9);
    (mixed ^ (mixed >> 31)) as usize
}
