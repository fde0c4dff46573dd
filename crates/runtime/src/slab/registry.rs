//! The list of this image's slabs, and who owns each.

use core::cell::{RefCell, RefMut};
use core::ops::Range;
use core::sync::atomic::AtomicU64;
use core::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};

use super::file::{FileSlab, Kept};
use super::lock::Lock;
use super::memory::{MemorySlab, Pages};
use super::owner::Owner;
use super::search::Search;
use super::storage::Storage;
use crate::counts::WindowLayout;
use crate::os::Result;
use crate::os::memory::{self, Mapping};

static ENTRIES: Storage<Entry> = Storage::new();
static SEARCH: Search = Search::new();

pub enum Slab {
    Memory(MemorySlab),
    File(FileSlab),
}

/// A listed slab.
pub struct Entry {
    pages: Pages,
    slab: RefCell<Slab>,
    owner: AtomicU64,
}

// SAFETY: the cell is used only with the lock.
unsafe impl Sync for Entry {}

impl Entry {
    pub fn slab<'a>(&'a self, _: &'a Lock) -> RefMut<'a, Slab> {
        self.slab.borrow_mut()
    }

    pub fn in_memory(&self, lock: &Lock) -> Option<MemorySlab> {
        match *self.slab(lock) {
            Slab::Memory(slab) => Some(slab),
            Slab::File(_) => None,
        }
    }

    /// Runs `work` if the slab is a file, and tells whether it was.
    pub fn with_file(&self, lock: &Lock, work: impl FnOnce(&mut FileSlab) -> Kept) -> bool {
        let mut slab = self.slab(lock);
        let Slab::File(file) = &mut *slab else {
            return false;
        };
        if let Err(in_memory) = work(file) {
            *slab = Slab::Memory(in_memory);
        }
        true
    }

    /// Starts again as blank memory. Whatever was counted in a file stays there.
    pub fn clear(&self, lock: &Lock) -> Result<MemorySlab> {
        self.pages.replace_with_zeros()?;
        let blank = MemorySlab::initialise(self.pages);
        *self.slab(lock) = Slab::Memory(blank);
        Ok(blank)
    }

    /// Makes the calling thread count here.
    pub fn install(&self) {
        self.pages.install();
    }

    pub fn is_installed(&self) -> bool {
        self.pages.is_installed()
    }

    fn owner(&self) -> Owner {
        Owner::from_word(self.owner.load(Acquire))
    }

    pub fn is_abandoned(&self) -> bool {
        self.owner().has_ended()
    }

    /// Fails unless the slab's owner has ended.
    fn pass_to(&self, new: Owner) -> bool {
        let old = self.owner();
        new.may_succeed(old)
            && (self
                .owner
                .compare_exchange(old.word(), new.word(), AcqRel, Relaxed))
            .is_ok()
    }
}

pub fn entries() -> impl Iterator<Item = &'static Entry> {
    (0..ENTRIES.len()).filter_map(|index| ENTRIES.get(index))
}

/// The calling thread's slab.
pub fn own() -> Option<&'static Entry> {
    entries().find(|entry| entry.is_installed())
}

/// Gives the calling thread a new slab. `prepare` has it before it is listed, and so needs no lock.
pub fn add(owner: Owner, prepare: impl FnOnce(MemorySlab) -> Slab) -> Result<()> {
    let layout = WindowLayout::of_image();
    let window = Mapping::zeroed(layout.len())?;
    let (vacancy, side) = ENTRIES.reserve(Pages::side_len(&layout))?;
    let pages = Pages {
        layout,
        window: window.leak(),
        side,
    };
    pages.install();
    SEARCH.note_claim(vacancy.index);
    vacancy.fill(Entry {
        pages,
        slab: RefCell::new(prepare(MemorySlab::initialise(pages))),
        owner: AtomicU64::new(owner.word()),
    });
    Ok(())
}

pub fn adopt_abandoned(owner: Owner) -> Option<&'static Entry> {
    let adopt = |index| ENTRIES.get(index).is_some_and(|entry| entry.pass_to(owner));
    ENTRIES.get(SEARCH.find(ENTRIES.len(), adopt)?)
}

/// Runs `work` on a pool file whose thread has ended, if there is one.
pub fn with_abandoned_file(lock: &Lock, work: impl FnOnce(&mut FileSlab) -> Kept) -> bool {
    let me = Owner::this_thread();
    let mut files = entries().filter(|entry| entry.in_memory(lock).is_none());
    let Some(entry) = files.find(|entry| !entry.is_installed() && entry.pass_to(me)) else {
        return false;
    };
    entry.with_file(lock, work);
    entry.owner.store(me.nobody().word(), Release);
    true
}

/// Only the thread that forked exists in the child, and its id has changed.
pub fn reassign_after_fork() {
    let me = Owner::this_thread();
    for entry in entries() {
        let owner = if entry.is_installed() {
            me
        } else {
            me.nobody()
        };
        entry.owner.store(owner.word(), Release);
    }
}

/// Unmaps every slab but the calling thread's.
///
/// # Safety
/// The calling thread must be the only one, and must refer to no other slab.
pub unsafe fn remove_others() {
    for index in 0..ENTRIES.len() {
        if ENTRIES
            .get(index)
            .is_some_and(|entry| !entry.is_installed())
        {
            // SAFETY: the caller answers for the entry and its window being unused.
            unsafe {
                ENTRIES
                    .take(index)
                    .inspect(|entry| memory::unmap(entry.pages.window.addresses()))
            };
        }
    }
}

/// Gives back the memory and the file of every slab, dropping what is pending. Their addresses stay
/// mapped, so a thread that still counts in one does no harm.
pub fn release_all(lock: &Lock) {
    for entry in entries() {
        // A window that equals its baseline has nothing pending, so neither needs initialising.
        if entry.pages.replace_with_zeros().is_ok() {
            *entry.slab(lock) = Slab::Memory(MemorySlab(entry.pages));
        }
    }
}

/// All that is mapped for the slabs.
pub fn addresses() -> impl Iterator<Item = Range<usize>> {
    let windows = entries().map(|entry| entry.pages.window.addresses());
    windows.chain(ENTRIES.addresses(Pages::side_len(&WindowLayout::of_image())))
}
