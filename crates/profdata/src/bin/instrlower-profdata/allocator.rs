//! The system's allocator, with an error and exit status 1 where Rust would abort for lack of memory.

#![allow(
    unsafe_code,
    reason = "stable Rust has no other hook for a failed allocation"
)]

use std::alloc::{GlobalAlloc, Layout, System};

use crate::report::report;

struct ExitOnFailure;

#[global_allocator]
static ALLOCATOR: ExitOnFailure = ExitOnFailure;

// SAFETY: each method passes its arguments to `System`, and returns its result or does not return.
unsafe impl GlobalAlloc for ExitOnFailure {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        checked(unsafe { System.alloc(layout) })
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        checked(unsafe { System.alloc_zeroed(layout) })
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        checked(unsafe { System.realloc(block, layout, size) })
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        unsafe { System.dealloc(block, layout) }
    }
}

#[inline]
fn checked(block: *mut u8) -> *mut u8 {
    if block.is_null() {
        out_of_memory();
    }
    block
}

/// Neither allocates nor unwinds.
#[cold]
fn out_of_memory() -> ! {
    report("error", "out of memory");
    std::process::exit(1)
}
