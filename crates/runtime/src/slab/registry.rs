//! The list of this image's slabs, and who owns each.

use core::cell::{RefCell, RefMut};
use core::mem::ManuallyDrop;
use core::ops::Range;
use core::ptr;
use core::sync::atomic::AtomicU64;
use core::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};

use super::biases;
use super::file::{FileSlab, Kept};
use super::lock::Lock;
use super::memory::{MemorySlab, Pages};
use super::owner::Owner;
use super::search::Search;
use super::storage::Storage;
use crate::counts::WindowLayout;
use crate::os::memory::{self, Mapping};
use crate::os::{Result, signals, thread};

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

    /// Takes the slab back from a thread that a fork has left behind. If it was a file, it may be half
    /// changed, and is forgotten without being dropped.
    ///
    /// # Safety
    /// No thread of this process may be using the slab.
    unsafe fn repair(&self, lock: &Lock) {
        if self.slab.try_borrow_mut().is_ok() {
            return;
        }
        let in_memory = RefCell::new(Slab::Memory(MemorySlab(self.pages)));
        // SAFETY: the borrower does not exist here, and all of a `RefCell` is mutable.
        let old = unsafe {
            ManuallyDrop::new(
                ptr::replace((&raw const self.slab).cast_mut(), in_memory).into_inner(),
            )
        };
        if matches!(*old, Slab::File(_)) && self.clear(lock).is_err() {
            // The fork handler tries again, and warns.
            *self.slab(lock) = ManuallyDrop::into_inner(old);
        }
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

/// Runs `work` with the lock, and with signals blocked.
pub fn locked<T>(work: impl FnOnce(&Lock) -> T) -> T {
    biases::allocate();
    signals::with_signals_blocked(|| work(&wait_for_lock()))
}

/// A child may want the lock before our fork handler has run, or without one. The holder then never
/// lets go, unless this is a child of `vfork`, whose parent's threads run on. Only time tells which.
fn wait_for_lock() -> Lock {
    /// About a second.
    const PATIENCE: u64 = 15_000;
    let mut pauses = 0;
    loop {
        if let Some(lock) = Lock::try_take() {
            return lock;
        }
        if pauses == PATIENCE && entries().any(|entry| entry.owner().is_in_another_process()) {
            // SAFETY: the holder was left behind.
            return unsafe { inherit_lock() };
        }
        thread::pause_briefly();
        pauses += 1;
    }
}

/// Takes the lock in a forked child, even from a thread that had it in the parent.
///
/// # Safety
/// No other thread of this process may have it.
pub unsafe fn inherit_lock() -> Lock {
    Lock::try_take().unwrap_or_else(|| {
        // SAFETY: the caller answers for the lock, without which no slab is used.
        unsafe {
            let lock = Lock::seize();
            entries().for_each(|entry| entry.repair(&lock));
            lock
        }
    })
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
