//! The calling thread's biases: what it adds to the address of a counter or of a bitmap byte.

use core::arch::global_asm;
use core::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use instrlower_format::symbol;

use crate::arch::{self, hidden_words};
use crate::os::memory::{Mapping, page_size};

#[repr(C)]
struct Biases {
    counters: AtomicUsize,
    bitmap: AtomicUsize,
}

// Without `std`, Rust has no thread-locals.
global_asm!(hidden_words!(
    ".tbss.instrlower",
    "awT",
    symbol!(thread_counter_bias),
    symbol!(thread_bitmap_bias)
));

global_asm!(hidden_words!(
    ".bss.instrlower",
    "aw",
    symbol!(bitmap_offset)
));

unsafe extern "C" {
    #[link_name = symbol!(bitmap_offset)]
    safe static BITMAP_OFFSET: AtomicUsize;
}

fn with_biases<T>(work: impl FnOnce(&Biases) -> T) -> T {
    // SAFETY: the two words above are a `Biases`, and the thread's own storage outlives this call.
    work(unsafe { &*arch::thread_biases().cast() })
}

/// A thread's first use of its biases may run the program's `malloc`, which must not find signals blocked
/// or a strange stack. So this comes before either.
pub fn allocate() {
    arch::thread_biases();
}

/// The same for a caller whose vector registers are in use.
pub fn allocate_keeping_vectors() {
    let spare_page = || {
        let page = Mapping::zeroed(page_size()).ok()?;
        let end = page.view().addresses().end;
        Some((page, end))
    };
    // SAFETY: the page is new.
    unsafe { arch::allocate_biases(spare_page) };
}

/// 0 until the thread has a slab.
pub fn counter_bias() -> usize {
    with_biases(|biases| biases.counters.load(Relaxed))
}

pub(super) fn set(counters: usize, bitmap: usize) {
    // Every window has the same layout, so every thread stores the same value.
    BITMAP_OFFSET.store(bitmap.wrapping_sub(counters), Relaxed);
    store(counters, bitmap);
    arch::publish_biases();
}

/// Makes the thread claim a slab again before it next counts.
pub fn clear() {
    store(0, 0);
}

fn store(counters: usize, bitmap: usize) {
    with_biases(|biases| {
        biases.bitmap.store(bitmap, Relaxed);
        biases.counters.store(counters, Relaxed);
    });
}
