//! One thread's counters.
//!
//! A slab is one mapping: `| window | baseline | the Slab itself |`. The thread counts
//! in the window. That is laid out like the pages of a raw profile that hold its counters and bitmap,
//! so a pool file can take its place while functions keep its bias in registers. The baseline of a
//! file is a packed `snapshot`; that of memory is laid out like the window.

use core::ptr;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use core::sync::atomic::{AtomicBool, AtomicPtr, AtomicU64, AtomicUsize};

use crate::biases::with_biases;
use crate::counts::{Counts, Ledger, add_sums, copy_changes};
use crate::image::IMAGE;
use crate::memory::{Anchor, Mapping, PAGE, Region, zero_pages};
use crate::pool_file::Lease;
use crate::raw_profile::Format;
use crate::snapshot;
use crate::sys::Result;

/// Where things are in a window.
#[derive(Clone, Copy)]
pub struct Layout {
    counters: usize,
    groups: usize,
    bitmap: usize,
    end: usize,
}

impl Layout {
    pub fn of_image() -> Self {
        let (counters, groups) = (IMAGE.counters, IMAGE.groups);
        let (counters_at, groups_at) = if groups.is_empty() {
            let in_file = Format::of_image().map_or(0, Format::counters_offset);
            (in_file % PAGE, 0)
        } else if counters.is_empty() {
            (0, 0)
        } else {
            // One bias serves both sections, so they keep their distance.
            let base = counters.start.min(groups.start) / PAGE * PAGE;
            (counters.start - base, groups.start - base)
        };
        let bitmap = (counters_at + counters.len()).max(groups_at + groups.len());
        let bitmap = bitmap.next_multiple_of(8);
        let end = bitmap + IMAGE.bitmap.len().next_multiple_of(8);
        Self {
            counters: counters_at,
            groups: groups_at,
            bitmap,
            end,
        }
    }

    pub fn window_len(self) -> usize {
        self.end.max(1).next_multiple_of(PAGE)
    }

    fn baseline_len(self) -> usize {
        snapshot::room_for(self.end.max(1)).next_multiple_of(PAGE)
    }

    fn window_and_baseline_len(self) -> usize {
        self.window_len() + self.baseline_len()
    }

    pub fn counts(self, window: Region<'_>) -> Counts<'_> {
        Counts {
            counters: window.part(self.counters, IMAGE.counters.len()),
            bitmap: window.part(self.bitmap, IMAGE.bitmap.len()),
        }
    }

    /// The counters and the bitmap, as whole words.
    pub fn used(self, window: Region<'_>) -> Region<'_> {
        window.part(self.counters, self.end - self.counters)
    }

    fn groups(self, window: Region<'_>) -> Region<'_> {
        window.part(self.groups, IMAGE.groups.len())
    }
}

pub struct Slab {
    pages: Region<'static>,
    layout: Layout,
    is_file: AtomicBool,
    /// The address of the `Anchor` that holds the file's lock, or 0 if the window does.
    anchor: AtomicUsize,
    pub owner: AtomicU64,
    pub next: AtomicPtr<Slab>,
}

impl Slab {
    /// A slab in memory, which needs `make_blank` before it is read.
    pub fn new() -> Result<&'static Self> {
        let layout = Layout::of_image();
        let header_at = layout.window_and_baseline_len();
        let pages = Mapping::zeroed(header_at + size_of::<Self>())?.leak();
        let header = ptr::with_exposed_provenance_mut::<Self>(pages.start() + header_at);
        // SAFETY: the place is aligned, unused, and mapped until `unmap`.
        unsafe {
            header.write(Self {
                pages,
                layout,
                is_file: AtomicBool::new(false),
                anchor: AtomicUsize::new(0),
                owner: AtomicU64::new(0),
                next: AtomicPtr::default(),
            });
            Ok(&*header)
        }
    }

    /// # Safety
    /// No thread may use the slab again.
    pub unsafe fn unmap(slab: *const Self) {
        // SAFETY: the slab is still mapped, and `new` leaked these pages.
        unsafe {
            (*slab).replace_anchor(None);
            drop(Mapping::from_raw((*slab).pages));
        }
    }

    fn window(&self) -> Region<'static> {
        self.pages.part(0, self.layout.window_len())
    }

    fn baseline(&self) -> Region<'static> {
        self.pages
            .part(self.layout.window_len(), self.layout.baseline_len())
    }

    pub fn live(&self) -> Counts<'static> {
        self.layout.counts(self.window())
    }

    /// Only for a slab in memory.
    pub fn ledger(&self) -> Ledger<'static> {
        Ledger {
            live: self.live(),
            baseline: self.layout.counts(self.baseline()),
        }
    }

    pub fn make_blank(&self) {
        self.ledger().live.make_blank();
        self.ledger().baseline.make_blank();
    }

    pub fn is_file(&self) -> bool {
        self.is_file.load(Acquire)
    }

    fn counter_bias(&self) -> usize {
        let (in_window, in_image) = match IMAGE.counters.is_empty() {
            true => (self.layout.groups, IMAGE.groups.start),
            false => (self.layout.counters, IMAGE.counters.start),
        };
        (self.pages.start() + in_window).wrapping_sub(in_image)
    }

    /// Makes the calling thread count here.
    pub fn install(&self) {
        let bitmap_bias =
            (self.pages.start() + self.layout.bitmap).wrapping_sub(IMAGE.bitmap.start);
        with_biases(|biases| {
            biases.bitmap.store(bitmap_bias, Relaxed);
            biases.counters.store(self.counter_bias(), Relaxed);
        });
    }

    pub fn is_installed(&self) -> bool {
        with_biases(|biases| biases.counters.load(Relaxed)) == self.counter_bias()
    }

    pub fn move_pending_groups_to(&self, totals: &[AtomicU64]) {
        let [live, baseline] = [self.window(), self.baseline()].map(|all| self.layout.groups(all));
        add_sums(live.words(), baseline.words(), totals);
    }

    pub fn discard_pending_groups(&self) {
        copy_changes(
            self.layout.groups(self.window()),
            self.layout.groups(self.baseline()),
        );
    }

    /// Puts a pool file in the window, in place of whatever was counted there.
    pub fn attach(&self, lease: Lease) -> Result<()> {
        lease.window.move_over(self.window())?;
        self.replace_anchor(lease.anchor);
        snapshot::take(self.layout.used(self.window()), self.baseline());
        self.is_file.store(true, Release);
        Ok(())
    }

    /// Lets go of the file, if any, and starts again as blank memory at the same address.
    pub fn start_afresh(&self) -> Result<()> {
        zero_pages(self.pages.part(0, self.layout.window_and_baseline_len()))?;
        self.is_file.store(false, Release);
        self.replace_anchor(None);
        self.make_blank();
        Ok(())
    }

    fn replace_anchor(&self, anchor: Option<Anchor>) {
        let old = self
            .anchor
            .swap(anchor.map_or(0, Anchor::into_address), Relaxed);
        if old != 0 {
            // SAFETY: the address came from `into_address`, and the swap took it out of reach.
            drop(unsafe { Anchor::from_address(old) });
        }
    }

    /// Fills a window with what the file held when it was claimed.
    pub fn copy_claimed_contents(&self, window: Region) {
        snapshot::restore(self.baseline(), self.layout.used(window));
    }

    pub fn restore_file(&self) {
        let restore = |window: Region| self.copy_claimed_contents(window);
        self.with_file_to_ourselves(restore, restore);
    }

    /// Adds to a file whose thread may be running. What that counts meanwhile is dropped.
    pub fn add_to_busy_file(&self, source: Ledger) {
        let copy = |window: Region| self.copy_window(window);
        self.with_file_to_ourselves(copy, |file| {
            source.move_pending_to(self.layout.counts(file))
        });
    }

    fn copy_window(&self, to: Region) {
        copy_changes(self.layout.used(self.window()), self.layout.used(to));
    }

    /// A thread in a tight loop overwrites nearly every store by another. So while `change` works
    /// on the file, the owner counts in a throw-away window. `prepare` fills that like the file,
    /// since an update may load from one and store to the other.
    fn with_file_to_ourselves(&self, prepare: impl FnOnce(Region), change: impl FnOnce(Region)) {
        let divert = || -> Result<Mapping> {
            let file = Mapping::alias(self.window())?;
            let stand_in = Mapping::zeroed(self.layout.window_len())?;
            prepare(stand_in.region());
            stand_in.move_over(self.window())?;
            Ok(file)
        };
        match (!self.is_installed()).then(divert) {
            Some(Ok(file)) => {
                change(file.region());
                if file.move_over(self.window()).is_err() {
                    // The stand-in stays, as a slab in memory.
                    self.copy_window(self.baseline());
                    self.is_file.store(false, Release);
                }
            }
            _ => change(self.window()),
        }
    }
}
