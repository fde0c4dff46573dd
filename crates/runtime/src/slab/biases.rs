//! The calling thread's biases: what it adds to the address of a counter or of a bitmap byte.

use core::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use instrlower_format::symbol;

use crate::arch;

#[repr(C)]
struct Biases {
    counters: AtomicUsize,
    bitmap: AtomicUsize,
}

macro_rules! define_word {
    ($name:expr) => {
        concat!(
            ".globl ",
            $name,
            "\n.hidden ",
            $name,
            "\n.type ",
            $name,
            ", @object\n",
            ".size ",
            $name,
            ", 8\n",
            $name,
            ": .zero 8"
        )
    };
}

// Without `std`, Rust has no thread-locals.
core::arch::global_asm!(
    ".pushsection .tbss.instrlower, \"awT\", @nobits",
    ".p2align 3",
    define_word!(symbol!(thread_counter_bias)),
    define_word!(symbol!(thread_bitmap_bias)),
    ".popsection",
);

fn with_biases<T>(work: impl FnOnce(&Biases) -> T) -> T {
    // SAFETY: the two words above are a `Biases`, and the thread's own storage outlives this call.
    work(unsafe { &*arch::thread_biases().cast() })
}

/// 0 until the thread has a slab.
pub fn counter_bias() -> usize {
    with_biases(|biases| biases.counters.load(Relaxed))
}

pub(super) fn set(counters: usize, bitmap: usize) {
    with_biases(|biases| {
        biases.bitmap.store(bitmap, Relaxed);
        biases.counters.store(counters, Relaxed);
    });
}

/// Makes the thread claim a slab again before it next counts.
pub fn clear() {
    set(0, 0);
}
