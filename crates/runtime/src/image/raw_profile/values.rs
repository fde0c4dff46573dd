//! Reads the value profiles that the stock runtime has recorded.

use core::ptr;
use core::sync::atomic::Ordering::{Acquire, Relaxed};
use core::sync::atomic::{AtomicPtr, AtomicU64};

use instrlower_format::raw::RecordField;
use instrlower_format::store::values::Item;

use super::RawProfile;
use crate::image::sections::IMAGE;

/// LLVM's `ValueProfNode`. Each site has a list of them, which only grows.
#[repr(C)]
struct Node {
    value: AtomicU64,
    count: AtomicU64,
    next: AtomicPtr<Node>,
}

fn follow(link: &AtomicPtr<Node>) -> Option<&'static Node> {
    // SAFETY: it is null or leads to a node, and the stock runtime frees none.
    unsafe { link.load(Acquire).as_ref() }
}

/// A Bloom filter of the values seen. It keeps most functions' addresses out of the store.
struct Filter([u64; 256]);

impl Filter {
    fn word_and_bit(&mut self, value: u64) -> (&mut u64, u64) {
        let hash = value.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32;
        let index = (hash / 64) as usize % self.0.len();
        (&mut self.0[index], 1 << (hash % 64))
    }
}

impl RawProfile {
    /// The head of each site's list.
    fn sites(&self, record: &[u64]) -> &'static [AtomicPtr<Node>] {
        let first = self.field(record, RecordField::ValuesPointer, 0) as usize;
        if first == 0 {
            return &[];
        }
        let len = self.site_counts(record).map(usize::from).sum();
        // SAFETY: such a pointer leads to one head for each site, for good.
        unsafe { core::slice::from_raw_parts(ptr::with_exposed_provenance(first), len) }
    }

    /// Gives nothing if no site has seen a value.
    pub fn list_values(&self, mut visit: impl FnMut(Item)) {
        let mut seen = Filter([0; _]);
        for (record, fields) in (0..).zip(self.records()) {
            for (site, head) in (0..).zip(self.sites(fields)) {
                for node in core::iter::successors(follow(head), |node| follow(&node.next)) {
                    let (value, count) = (node.value.load(Relaxed), node.count.load(Relaxed));
                    let (word, bit) = seen.word_and_bit(value);
                    *word |= bit;
                    visit(Item::Seen {
                        record,
                        site,
                        value,
                        count,
                    });
                }
            }
        }
        if seen.0.iter().all(|&word| word == 0) {
            return;
        }
        for (record, fields) in (0..).zip(self.records()) {
            let address = self.field(fields, RecordField::FunctionAddress, 0);
            let (word, bit) = seen.word_and_bit(address);
            if address != 0 && *word & bit != 0 {
                visit(Item::Function { record, address });
            }
        }
        for &[name_hash, address, size] in IMAGE.vtables() {
            let size = u64::from(size as u32);
            visit(Item::VTable {
                name_hash,
                address,
                size,
            });
        }
    }
}
