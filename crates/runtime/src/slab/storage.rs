//! An array that only grows, whose elements never move, and which needs no lock.
//!
//! Each element comes with some whole pages. Linux limits a process's mappings, so they are mapped in
//! chunks, each twice as large as the last: `| elements | their pages |`.

use core::cell::UnsafeCell;
use core::mem::MaybeUninit;
use core::ops::Range;
use core::ptr;
use core::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use core::sync::atomic::{AtomicBool, AtomicPtr, AtomicUsize};

use crate::os::memory::{Mapping, View, page_size};
use crate::os::{Errno, Result};

const CHUNKS: usize = 32;

pub struct Storage<T> {
    len: AtomicUsize,
    chunks: [AtomicPtr<Place<T>>; CHUNKS],
}

/// Zeros are an empty place.
struct Place<T> {
    is_filled: AtomicBool,
    element: UnsafeCell<MaybeUninit<T>>,
}

/// The sole right to fill one place.
pub struct Vacancy<T: 'static> {
    pub index: usize,
    place: &'static Place<T>,
}

impl<T> Vacancy<T> {
    pub fn fill(self, element: T) {
        // SAFETY: nobody else writes the element, or reads it before it is marked as filled.
        unsafe { (*self.place.element.get()).write(element) };
        self.place.is_filled.store(true, Release);
    }
}

/// The chunk that holds an element, and its position there.
fn locate(index: usize) -> (usize, usize) {
    let chunk = (index + 1).ilog2() as usize;
    (chunk, index + 1 - (1 << chunk))
}

impl<T: Sync + 'static> Storage<T> {
    pub const fn new() -> Self {
        Self {
            len: AtomicUsize::new(0),
            chunks: [const { AtomicPtr::new(ptr::null_mut()) }; CHUNKS],
        }
    }

    /// It includes empty places.
    pub fn len(&self) -> usize {
        self.len.load(Acquire)
    }

    fn place(&self, index: usize) -> &'static Place<T> {
        assert!(index < self.len());
        let (chunk, position) = locate(index);
        // SAFETY: `reserve` maps a place's chunk before it counts the place.
        unsafe { &*self.chunks[chunk].load(Acquire).add(position) }
    }

    /// `None` for an empty place.
    pub fn get(&self, index: usize) -> Option<&'static T> {
        let place = self.place(index);
        // SAFETY: a filled place is not written again.
        (place.is_filled.load(Acquire)).then(|| unsafe { (*place.element.get()).assume_init_ref() })
    }

    /// Leaves a place empty for good.
    ///
    /// # Safety
    /// Nothing may refer to its element, now or later.
    pub unsafe fn take(&self, index: usize) -> Option<T> {
        let place = self.place(index);
        let was_filled = place.is_filled.swap(false, Acquire);
        // SAFETY: the element was there, and is now out of everybody else's reach.
        was_filled.then(|| unsafe { (*place.element.get()).assume_init_read() })
    }

    /// Adds an empty place, with its pages. `pages_len` must always be the same.
    pub fn reserve(&self, pages_len: usize) -> Result<(Vacancy<T>, View<'static>)> {
        loop {
            let index = self.len();
            let (chunk, position) = locate(index);
            let start = self.map_chunk(chunk, pages_len)?;
            if self
                .len
                .compare_exchange(index, index + 1, AcqRel, Relaxed)
                .is_ok()
            {
                let pages = start + Self::places_len(chunk) + position * pages_len;
                // SAFETY: they lie in the chunk, which was leaked.
                let pages = unsafe { View::new(pages, pages_len) };
                let place = self.place(index);
                return Ok((Vacancy { index, place }, pages));
            }
        }
    }

    fn map_chunk(&self, chunk: usize, pages_len: usize) -> Result<usize> {
        let pointer = self.chunks.get(chunk).ok_or(Errno::NO_MEMORY)?;
        if pointer.load(Acquire).is_null() {
            let mapping = Mapping::zeroed(Self::chunk_len(chunk, pages_len))?;
            let start = ptr::with_exposed_provenance_mut(mapping.view().start());
            if pointer
                .compare_exchange(ptr::null_mut(), start, AcqRel, Relaxed)
                .is_ok()
            {
                mapping.leak();
            }
        }
        Ok(pointer.load(Acquire).addr())
    }

    fn places_len(chunk: usize) -> usize {
        (size_of::<Place<T>>() << chunk).next_multiple_of(page_size())
    }

    fn chunk_len(chunk: usize, pages_len: usize) -> usize {
        Self::places_len(chunk) + (pages_len << chunk)
    }

    /// All that is mapped.
    pub fn addresses(&self, pages_len: usize) -> impl Iterator<Item = Range<usize>> {
        let starts = self.chunks.iter().map(|start| start.load(Acquire).addr());
        let mapped = starts.take_while(|&start| start != 0).enumerate();
        mapped.map(move |(chunk, start)| start..start + Self::chunk_len(chunk, pages_len))
    }
}

#[cfg(test)]
mod tests {
    use std::thread;

    use super::*;

    #[test]
    fn threads_that_add_at_once_get_places_and_pages_of_their_own() {
        let storage = Storage::new();
        let pages_len = 2 * page_size();
        let add = |_| {
            let (vacancy, pages) = storage.reserve(pages_len).unwrap();
            vacancy.fill(pages.addresses());
        };
        thread::scope(|scope| (0..4).for_each(|_| _ = scope.spawn(|| (0..250).for_each(add))));
        storage.reserve(pages_len).unwrap();
        assert_eq!((storage.len(), storage.get(1000)), (1001, None));

        let element_and_pages = |index| {
            let element = storage.get(index).unwrap();
            let start = ptr::from_ref(element).addr();
            [start..start + size_of_val(element), element.clone()]
        };
        let mut used: Vec<_> = (0..1000).flat_map(element_and_pages).collect();
        used.sort_by_key(|range| range.start);
        assert!(used.is_sorted_by(|one, next| one.end <= next.start));
        let chunks: Vec<_> = storage.addresses(pages_len).collect();
        assert_eq!(chunks.len(), 10);
        for range in used {
            assert!(
                chunks
                    .iter()
                    .any(|all| all.start <= range.start && range.end <= all.end)
            );
        }
    }
}
