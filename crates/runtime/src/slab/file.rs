//! A slab whose window is a pool file, or part of a store's.

use core::sync::atomic::Ordering::Relaxed;

use instrlower_format::raw::WORD;

use super::lease::Lease;
use super::memory::{MemorySlab, Pages};
use super::tally::Tally;
use crate::counts::{Counts, Ledger, for_each_set, snapshot};
use crate::os::Result;
use crate::os::buffer::Buffer;
use crate::os::map_budget::Permit;
use crate::os::memory::{LockHolder, Mapping, View, page_size};

/// It keeps a snapshot of what the file held when it was attached, or last reset.
pub struct FileSlab {
    pub slot: usize,
    pages: Pages,
    /// A later snapshot, of what the program has asked to be written. A reset must not undo that.
    written: Option<Mapping>,
    /// The pages of its [`Tally`], from the first switch on.
    tally: Option<Mapping>,
    /// Whether the process has switched tests since the last reset. A switch is like a write, with the
    /// tally for its snapshot.
    has_switched: bool,
    /// What a child that the slab's thread is forking is to inherit.
    pub inheritance: Buffer,
    _held: (Option<LockHolder>, Permit),
}

impl FileSlab {
    /// Puts a file in the window, in place of what must be blank memory.
    pub fn attach(&MemorySlab(pages): &MemorySlab, lease: Lease) -> Result<Self> {
        lease.window.move_over(pages.window)?;
        let slab = Self {
            slot: lease.slot,
            pages,
            written: None,
            tally: None,
            has_switched: false,
            inheritance: Buffer::default(),
            _held: (lease.lock_holder, lease.permit),
        };
        // Zeros are their own snapshot.
        if !lease.is_zeroed {
            slab.take_snapshot(pages.side);
        }
        Ok(slab)
    }

    fn take_snapshot(&self, place: View) {
        snapshot::take(self.pages.layout.counted_words(self.pages.window), place);
    }

    /// Puts what has been counted so far beyond the reach of a reset.
    pub fn mark_as_written(&mut self) -> Kept {
        if self.written.is_none() {
            self.written = Mapping::zeroed(self.pages.side.len()).ok();
        }
        self.take_snapshot(self.written.as_ref().map_or(self.pages.side, Mapping::view));
        Ok(())
    }

    /// Only for a store's window, which begins blank.
    pub fn tally(&mut self) -> Result<Tally<'_>> {
        let (pages, layout) = (&self.pages, &self.pages.layout);
        let blank =
            || Mapping::zeroed(layout.len()).inspect(|it| layout.counts(it.view()).initialise());
        let copy = self.tally.take().map_or_else(blank, Ok)?;
        let copy = self.tally.insert(copy).view();
        Ok(Tally { pages, copy })
    }

    /// Follows the saving of the tally's `gain`.
    pub fn note_switch(&mut self, gain: &[u8]) {
        if let Some(copy) = &self.tally {
            let (pages, copy) = (&self.pages, copy.view());
            Tally { pages, copy }.settle(gain);
            (self.written, self.has_switched) = (None, true);
        }
    }

    /// The window as it was at the last switch, unless there has been a reset since.
    pub fn at_last_switch(&self) -> Option<View<'_>> {
        (self.tally.as_ref().map(Mapping::view)).filter(|_| self.has_switched)
    }

    pub fn live(&self) -> Counts<'static> {
        self.pages.live()
    }

    pub fn window(&self) -> View<'static> {
        self.pages.window
    }

    /// Fills a window with the snapshot.
    pub fn copy_snapshot_to(&self, window: View) {
        snapshot::restore(self.pages.side, self.pages.layout.counted_words(window));
    }

    /// Takes back what has been counted since the file was attached, or the last write or switch.
    pub fn reset(&mut self) -> Kept {
        if let Some(written) = self.written.take() {
            self.pages.side.copy_changes_from(written.view());
        } else if let Some(window) = self.at_last_switch() {
            snapshot::take(self.pages.layout.counted_words(window), self.pages.side);
        }
        self.has_switched = false;
        let restore = |window: View| self.copy_snapshot_to(window);
        self.with_file_to_ourselves(restore, restore)
    }

    /// Takes disk space for the pages of a sparse window that adding `source` may change. Tells whether
    /// there are any.
    pub fn allocate_for(&self, source: Counts) -> Result<bool> {
        // Such a window has been written all over.
        if Counts::have_byte_counters() {
            return Ok(true);
        }
        let (window, target, page) = (self.pages.window, self.live(), page_size());
        let (mut last_page, mut outcome) = (None, Ok(()));
        let mut allocate = |part: View, offset: usize| {
            let start = (part.start() + offset - window.start()) / page * page;
            if last_page.replace(start) != Some(start) {
                outcome = outcome.and(window.part(start, page).allocate());
            }
        };
        for_each_set(source.counters.words(), |index, _| {
            allocate(target.counters, index * WORD)
        });
        for (offset, byte) in source.bitmap.bytes().iter().enumerate() {
            if byte.load(Relaxed) != 0 {
                allocate(target.bitmap, offset);
            }
        }
        outcome.map(|()| last_page.is_some())
    }

    /// Adds to a file that no other thread is counting in.
    pub fn add(&self, source: Ledger) -> Kept {
        source.move_pending_to(self.live());
        Ok(())
    }

    /// Adds to a file whose thread may be running. What that counts meanwhile is dropped.
    pub fn add_while_busy(&self, source: Ledger) -> Kept {
        self.with_file_to_ourselves(
            |stand_in| self.copy_window_to(stand_in),
            |file| source.move_pending_to(self.pages.layout.counts(file)),
        )
    }

    fn copy_window_to(&self, copy: View) {
        let layout = &self.pages.layout;
        (layout.counted_words(copy)).copy_changes_from(layout.counted_words(self.pages.window));
    }

    /// A thread in a tight loop overwrites nearly every store by another. So while `change` works
    /// on the file, the owner counts in a throw-away window. `prepare` fills that like the file,
    /// since an update may load from one and store to the other.
    fn with_file_to_ourselves(
        &self,
        prepare: impl FnOnce(View),
        change: impl FnOnce(View),
    ) -> Kept {
        let window = self.pages.window;
        let divert = || -> Result<Mapping> {
            let file = Mapping::alias(window, 0, window.len())?;
            let stand_in = Mapping::zeroed(window.len())?;
            prepare(stand_in.view());
            stand_in.move_over(window)?;
            Ok(file)
        };
        let Some(Ok(file)) = (!self.pages.is_installed()).then(divert) else {
            change(window);
            return Ok(());
        };
        change(file.view());
        file.move_over(window).map_err(|_| {
            self.copy_window_to(self.pages.side);
            MemorySlab(self.pages)
        })
    }
}

/// Whether the file is still in the window after a change. If not, this is what the slab has become.
pub type Kept = core::result::Result<(), MemorySlab>;
