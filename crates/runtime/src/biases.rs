//! The calling thread's biases. `abi` defines their symbols.

use core::sync::atomic::AtomicUsize;

/// What the calling thread adds to the address of a counter or of a bitmap byte.
#[repr(C)]
pub struct Biases {
    /// 0 until the thread has a slab.
    pub counters: AtomicUsize,
    pub bitmap: AtomicUsize,
}

pub fn with_biases<T>(work: impl FnOnce(&Biases) -> T) -> T {
    unsafe extern "C" {
        safe fn __instrlower_biases() -> *const Biases;
    }
    // SAFETY: the thread's own storage outlives this call.
    work(unsafe { &*__instrlower_biases() })
}
