//! Mappings, and views of memory that other threads may be writing.

use core::mem::ManuallyDrop;
use core::ops::Range;
use core::sync::atomic::Ordering::Relaxed;
use core::sync::atomic::{AtomicU8, AtomicU64, AtomicUsize};
use core::{mem, ptr, slice};

use linux_raw_sys::general::{
    __NR_madvise, __NR_mmap, __NR_mprotect, __NR_mremap, __NR_munmap, MADV_POPULATE_WRITE,
    MADV_RANDOM, MAP_ANONYMOUS, MAP_FIXED, MAP_NORESERVE, MAP_PRIVATE, MAP_SHARED, MREMAP_FIXED,
    MREMAP_MAYMOVE, PROT_EXEC, PROT_NONE, PROT_READ, PROT_WRITE,
};

use super::file::File;
use super::glibc;
use super::syscall::{Errno, Result, syscall};
use crate::arch;

const READ_WRITE: u32 = PROT_READ | PROT_WRITE;
const ZEROED: u32 = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
const NO_FILE: usize = usize::MAX;

pub fn page_size() -> usize {
    static SIZE: AtomicUsize = AtomicUsize::new(0);
    if SIZE.load(Relaxed) == 0 {
        SIZE.store(glibc::auxiliary_value(libc::AT_PAGESZ), Relaxed);
    }
    SIZE.load(Relaxed)
}

/// Writable memory that is accessed only through atomics.
#[derive(Clone, Copy)]
pub struct View<'a>(&'a [AtomicU8]);

impl<'a> View<'a> {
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

    pub fn addresses(self) -> Range<usize> {
        self.start()..self.start() + self.len()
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

    /// Copies words, without dirtying pages that are already right.
    pub fn copy_changes_from(self, source: View) {
        for (word, source) in self.words().iter().zip(source.words()) {
            let new = source.load(Relaxed);
            if word.load(Relaxed) != new {
                word.store(new, Relaxed);
            }
        }
    }

    /// For a file's pages: reads in only those that are touched, and none of their neighbours.
    pub fn forgo_readahead(self) {
        let _ = self.advise(MADV_RANDOM);
    }

    /// For a file's pages: takes their room on the disk now, since a store to a hole on a full disk
    /// is a SIGBUS. Before Linux 5.14 it does nothing.
    pub fn allocate(self) -> Result<()> {
        match self.advise(MADV_POPULATE_WRITE) {
            Err(Errno::FAULT) => Err(Errno::NO_SPACE),
            _ => Ok(()),
        }
    }

    fn advise(self, advice: u32) -> Result<usize> {
        // SAFETY: neither advice changes what the pages hold.
        unsafe { syscall(__NR_madvise, [self.start(), self.len(), advice as usize]) }
    }

    /// Replaces whole pages, whatever they showed, with untouched memory.
    pub fn replace_with_zeros(self) -> Result<()> {
        assert!(self.len().is_multiple_of(page_size()));
        // SAFETY: a view may change under its users at any time, and this one stays writable.
        unsafe {
            map(
                self.start(),
                self.len(),
                READ_WRITE,
                ZEROED | MAP_FIXED,
                NO_FILE,
                0,
            )
        }
        .map(drop)
    }
}

/// # Safety
/// With `MAP_FIXED`, the caller answers for what was at `start`.
unsafe fn map(
    start: usize,
    len: usize,
    access: u32,
    flags: u32,
    file: usize,
    offset: usize,
) -> Result<usize> {
    let arguments = [start, len, access as usize, flags as usize, file, offset];
    // SAFETY: without `MAP_FIXED`, the kernel picks an unused address.
    unsafe { syscall(__NR_mmap, arguments) }
}

/// # Safety
/// Nothing may use these pages again.
pub unsafe fn unmap(pages: Range<usize>) {
    // SAFETY: the caller answers for it.
    let _ = unsafe { syscall(__NR_munmap, [pages.start, pages.len()]) };
}

/// Runs `write` while a read-only page is writable. Fails if the page cannot be made so.
///
/// # Safety
/// The page that holds `address` must be mapped read-only.
pub unsafe fn with_page_writable(address: usize, write: impl FnOnce()) -> Result<()> {
    let page = address / page_size() * page_size();
    // SAFETY: the page stays readable, and ends as it began.
    let protect =
        |access: u32| unsafe { syscall(__NR_mprotect, [page, page_size(), access as usize]) };
    protect(READ_WRITE)?;
    write();
    let _ = protect(PROT_READ);
    Ok(())
}

/// Whole pages, unmapped on drop.
pub struct Mapping {
    start: usize,
    len: usize,
}

impl Mapping {
    pub fn zeroed(len: usize) -> Result<Self> {
        Self::new(len, READ_WRITE, ZEROED, NO_FILE, 0)
    }

    /// The caller must know that the file reaches into the last page.
    pub fn shared(file: &File, offset: usize, len: usize) -> Result<Self> {
        // Valgrind 3.19 counts a file's mappings, forgets one that is moved, and aborts when its
        // count would fall below 0. One that is never unmapped makes up for that.
        const RUNNING_ON_VALGRIND: usize = 0x1001;
        if arch::valgrind_request(&[RUNNING_ON_VALGRIND, 0, 0, 0, 0, 0]) != 0 {
            mem::forget(Self::new(1, PROT_NONE, MAP_PRIVATE, file.descriptor(), 0));
        }
        Self::new(len, READ_WRITE, MAP_SHARED, file.descriptor(), offset)
    }

    fn new(len: usize, access: u32, flags: u32, file: usize, offset: usize) -> Result<Self> {
        let len = len.max(1).next_multiple_of(page_size());
        // SAFETY: the address is not fixed.
        let start = unsafe { map(0, len, access, flags, file, offset) }?;
        Ok(Self { start, len })
    }

    pub fn view(&self) -> View<'_> {
        // SAFETY: the pages are writable, and mapped until `self` is dropped.
        unsafe { View::new(self.start, self.len) }
    }

    /// For a mapping that no other thread or process writes.
    pub fn bytes(&mut self) -> &mut [u8] {
        // SAFETY: the pages are writable, and borrowed exclusively.
        unsafe { slice::from_raw_parts_mut(ptr::with_exposed_provenance_mut(self.start), self.len) }
    }

    /// Keeps the pages for good, or until [`unmap`].
    pub fn leak(self) -> View<'static> {
        let (start, len) = (self.start, self.len);
        mem::forget(self);
        // SAFETY: nothing will unmap the pages.
        unsafe { View::new(start, len) }
    }

    /// Makes the pages executable and read-only, and keeps them for good. Returns their address.
    pub fn leak_as_code(self) -> Result<usize> {
        let arguments = [self.start, self.len, (PROT_READ | PROT_EXEC) as usize];
        // SAFETY: this value owns the pages, and no view of them outlives it.
        unsafe { syscall(__NR_mprotect, arguments) }?;
        Ok(ManuallyDrop::new(self).start)
    }

    /// A second mapping of the file that `pages` shows, which needs no descriptor. It starts `offset`
    /// bytes after them. Both numbers are whole pages, and the file must reach that far.
    pub fn alias(pages: View, mut offset: usize, len: usize) -> Result<Self> {
        // The kernel maps all that lies between, if only for a moment. Where a limit on address space
        // or on locked memory forbids that, shorter steps lead there.
        let (mut step, mut reached) = (offset, None::<Self>);
        loop {
            let from = reached.as_ref().map_or(pages, Self::view);
            step = step.min(offset);
            let is_last = step == offset;
            match Self::alias_in_one_step(from, step, if is_last { len } else { page_size() }) {
                Ok(alias) if is_last => return Ok(alias),
                Ok(alias) => (offset, reached) = (offset - step, Some(alias)),
                Err(Errno::NO_MEMORY | Errno::WOULD_BLOCK) if step > 16 * page_size() => {
                    step = (step / 2).next_multiple_of(page_size());
                }
                Err(error) => return Err(error),
            }
        }
    }

    fn alias_in_one_step(pages: View, offset: usize, len: usize) -> Result<Self> {
        let arguments = [pages.start(), 0, offset + len, MREMAP_MAYMOVE as usize];
        // SAFETY: with an old size of 0 the original stays, and the kernel picks an unused address.
        let start = unsafe { syscall(__NR_mremap, arguments) }?;
        let len = offset + len;
        Ok(Self { start, len }.after(offset))
    }

    /// Unmaps the first `offset` bytes, which are whole pages.
    pub fn after(mut self, offset: usize) -> Self {
        if offset != 0 {
            // SAFETY: this value owns the pages, and then forgets them.
            unsafe { unmap(self.start..self.start + offset) };
            (self.start, self.len) = (self.start + offset, self.len - offset);
        }
        self
    }

    /// Takes the place of `pages`, in one step for every thread.
    pub fn move_over(self, pages: View) -> Result<()> {
        assert!(pages.len() == self.len);
        let flags = (MREMAP_MAYMOVE | MREMAP_FIXED) as usize;
        let arguments = [self.start, self.len, self.len, flags, pages.start()];
        // SAFETY: a view may change under its users at any time, and this one stays writable.
        unsafe { syscall(__NR_mremap, arguments) }?;
        mem::forget(self);
        Ok(())
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        // SAFETY: this value owns the pages.
        unsafe { unmap(self.start..self.start + self.len) };
    }
}

/// An inaccessible page that keeps a file open, with its locks, after the descriptor is closed.
pub struct LockHolder {
    _page: Mapping,
}

impl LockHolder {
    pub fn new(file: &File) -> Result<Self> {
        let page = Mapping::new(1, PROT_NONE, MAP_PRIVATE, file.descriptor(), 0)?;
        Ok(Self { _page: page })
    }
}
