//! Mappings, and views of memory that other threads may be writing.

use core::sync::atomic::{AtomicU8, AtomicU64};
use core::{mem, ptr, slice};

use crate::sys::{Call, File, Result, syscall};

pub const PAGE: usize = 4096;

const PROT_NONE: usize = 0;
const PROT_READ_WRITE: usize = 3;
const MAP_SHARED: usize = 0x1;
const MAP_PRIVATE: usize = 0x2;
const MAP_FIXED: usize = 0x10;
const MAP_ANONYMOUS: usize = 0x20;
const MAP_NORESERVE: usize = 0x4000;
const ZEROED: usize = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
const MREMAP_MAYMOVE: usize = 1;
const MREMAP_FIXED: usize = 2;

/// Writable memory that is accessed only through atomics.
#[derive(Clone, Copy)]
pub struct Region<'a>(&'a [AtomicU8]);

impl<'a> Region<'a> {
    /// # Safety
    /// Unless `len` is 0, the range must stay mapped and writable for `'a`.
    pub unsafe fn new(start: usize, len: usize) -> Self {
        let start = if len == 0 { start.max(8) } else { start };
        // SAFETY: the pointer is not null, and the caller answers for the range.
        Self(unsafe { slice::from_raw_parts(ptr::with_exposed_provenance(start), len) })
    }

    pub fn start(self) -> usize {
        self.0.as_ptr().expose_provenance()
    }

    pub fn len(self) -> usize {
        self.0.len()
    }

    pub fn part(self, offset: usize, len: usize) -> Self {
        Self(&self.0[offset..][..len])
    }

    pub fn bytes(self) -> &'a [AtomicU8] {
        self.0
    }

    pub fn words(self) -> &'a [AtomicU64] {
        // SAFETY: any eight aligned bytes are a valid word.
        let (misaligned, words, _) = unsafe { self.0.align_to() };
        assert!(misaligned.is_empty());
        words
    }
}

/// Whole pages, unmapped on drop.
pub struct Mapping {
    start: usize,
    len: usize,
}

impl Mapping {
    pub fn zeroed(len: usize) -> Result<Self> {
        Self::new(len, PROT_READ_WRITE, ZEROED, usize::MAX, 0)
    }

    /// The caller must know that the file reaches into the last page.
    pub fn shared(file: &File, offset: usize, len: usize) -> Result<Self> {
        Self::new(len, PROT_READ_WRITE, MAP_SHARED, file.descriptor(), offset)
    }

    fn new(len: usize, access: usize, flags: usize, file: usize, offset: usize) -> Result<Self> {
        let len = len.max(1).next_multiple_of(PAGE);
        // SAFETY: the kernel picks an unused address.
        let start = unsafe { syscall(Call::Mmap, [0, len, access, flags, file, offset]) }?;
        Ok(Self { start, len })
    }

    pub fn region(&self) -> Region<'_> {
        // SAFETY: the pages are writable, and mapped until `self` is dropped.
        unsafe { Region::new(self.start, self.len) }
    }

    /// For a mapping that no other thread or process writes.
    pub fn bytes(&mut self) -> &mut [u8] {
        // SAFETY: the pages are writable, and borrowed exclusively.
        unsafe { slice::from_raw_parts_mut(ptr::with_exposed_provenance_mut(self.start), self.len) }
    }

    /// Keeps the pages for good, or until `from_raw`.
    pub fn leak(self) -> Region<'static> {
        let (start, len) = (self.start, self.len);
        mem::forget(self);
        // SAFETY: nothing will unmap the pages.
        unsafe { Region::new(start, len) }
    }

    /// # Safety
    /// The region must come from `leak`, and must not be used after the result is dropped.
    pub unsafe fn from_raw(region: Region) -> Self {
        let (start, len) = (region.start(), region.len());
        Self { start, len }
    }

    /// A second view of the file that `pages` shows.
    pub fn alias(pages: Region) -> Result<Self> {
        let len = pages.len();
        // SAFETY: with an old size of 0 the original stays, and the kernel picks an unused address.
        let start = unsafe { syscall(Call::Mremap, [pages.start(), 0, len, MREMAP_MAYMOVE]) }?;
        Ok(Self { start, len })
    }

    /// Takes the place of `pages`, in one step for every thread.
    pub fn move_over(self, pages: Region) -> Result<()> {
        assert!(pages.len() == self.len);
        let flags = MREMAP_MAYMOVE | MREMAP_FIXED;
        let arguments = [self.start, self.len, self.len, flags, pages.start()];
        // SAFETY: a region may change under its users at any time, and this one stays writable.
        unsafe { syscall(Call::Mremap, arguments) }?;
        mem::forget(self);
        Ok(())
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        // SAFETY: this value owns the pages.
        let _ = unsafe { syscall(Call::Munmap, [self.start, self.len]) };
    }
}

/// Replaces whole pages, whatever they showed, with untouched memory.
pub fn zero_pages(pages: Region) -> Result<()> {
    assert!(pages.len().is_multiple_of(PAGE));
    let flags = ZEROED | MAP_FIXED;
    let arguments = [
        pages.start(),
        pages.len(),
        PROT_READ_WRITE,
        flags,
        usize::MAX,
        0,
    ];
    // SAFETY: a region may change under its users at any time, and this one stays writable.
    unsafe { syscall(Call::Mmap, arguments) }.map(drop)
}

/// An inaccessible page that keeps a file open, with its locks, after the descriptor is closed.
pub struct Anchor(Mapping);

impl Anchor {
    pub fn new(file: &File) -> Result<Self> {
        Mapping::new(PAGE, PROT_NONE, MAP_PRIVATE, file.descriptor(), 0).map(Self)
    }

    pub fn into_address(self) -> usize {
        let address = self.0.start;
        mem::forget(self);
        address
    }

    /// # Safety
    /// The address must come from `into_address`, and be passed here only once.
    pub unsafe fn from_address(start: usize) -> Self {
        Self(Mapping { start, len: PAGE })
    }
}
