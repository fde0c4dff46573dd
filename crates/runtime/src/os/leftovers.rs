//! Mappings that are to be unmapped once their image has been unloaded, by whichever image is next.
//!
//! The images of a process share one list of them.

use core::ops::Range;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use core::{ptr, slice};

use libc::Elf64_Phdr;

use super::glibc;
use super::memory::{self, Mapping};
use super::process_wide::ProcessWide;

/// The start of a mapping, the rest of which lists addresses. Its layout is part of `ProcessWide`.
#[repr(C)]
struct Node {
    next: *mut Node,
    /// The image's program headers.
    image: *const Elf64_Phdr,
    range_count: usize,
    /// Each is a start and an end. The last is the node's own.
    ranges: [[usize; 2]; 0],
}

/// # Safety
/// The node must be complete, and the caller's to give away.
unsafe fn push(shared: &ProcessWide, node: *mut Node) {
    let _ = shared.leftovers.fetch_update(Release, Relaxed, |first| {
        // SAFETY: nobody else has the node yet.
        unsafe { (*node).next = first.cast() };
        Some(node.cast())
    });
}

/// Without the memory to list them, the ranges stay mapped.
///
/// # Safety
/// Nothing may use the ranges once the image is unloaded.
pub unsafe fn leave<Ranges: Iterator<Item = Range<usize>>>(
    image: *const Elf64_Phdr,
    ranges: impl Fn() -> Ranges,
) {
    let others = ranges().count();
    let size = size_of::<Node>() + (others + 1) * size_of::<[usize; 2]>();
    let (Some(shared), Ok(mapping)) = (ProcessWide::get(), Mapping::zeroed(size)) else {
        return;
    };
    let own = mapping.leak().addresses();
    let node = ptr::with_exposed_provenance_mut::<Node>(own.start);
    // SAFETY: the mapping is new, zeroed and large enough.
    unsafe {
        (*node).image = image;
        let first = (&raw mut (*node).ranges).cast::<[usize; 2]>();
        for range in ranges().take(others).chain([own]) {
            first
                .add((*node).range_count)
                .write([range.start, range.end]);
            (*node).range_count += 1;
        }
        push(shared, node);
    }
}

/// `this_image` has just been loaded, so an earlier one at its address is gone too.
pub fn unmap_those_of_unloaded_images(this_image: *const Elf64_Phdr) {
    let Some(shared) = ProcessWide::get() else {
        return;
    };
    let mut next = shared
        .leftovers
        .swap(ptr::null_mut(), Acquire)
        .cast::<Node>();
    while !next.is_null() {
        let node = next;
        // SAFETY: the swap made the node ours, and the caller of `leave` answered for its ranges.
        // It is not read after the last of them has unmapped it.
        unsafe {
            next = (*node).next;
            if (*node).image != this_image && glibc::find_loaded((*node).image).is_some() {
                push(shared, node);
                continue;
            }
            let first = (&raw const (*node).ranges).cast::<[usize; 2]>();
            for &[start, end] in slice::from_raw_parts(first, (*node).range_count) {
                memory::unmap(start..end);
            }
        }
    }
}
