//! A slab whose counts are only in memory.

use core::sync::atomic::Ordering::Relaxed;

use super::biases;
use crate::counts::{Counts, Kind, Ledger, WindowLayout, share, snapshot};
use crate::os::Result;
use crate::os::memory::{View, page_size};

/// The addresses of a slab of either type.
#[derive(Clone, Copy)]
pub(super) struct Pages {
    pub layout: WindowLayout,
    /// Where the thread counts.
    pub window: View<'static>,
    /// A memory slab's baseline, or a file slab's snapshot.
    pub side: View<'static>,
}

impl Pages {
    pub fn side_len(layout: &WindowLayout) -> usize {
        snapshot::room_for(layout.len()).next_multiple_of(page_size())
    }

    fn counter_bias(&self) -> usize {
        self.layout.counter_bias(self.window.start())
    }

    /// Makes the calling thread count here.
    pub fn install(&self) {
        biases::set(
            self.counter_bias(),
            self.layout.bitmap_bias(self.window.start()),
        );
    }

    pub fn is_installed(&self) -> bool {
        biases::counter_bias() == self.counter_bias()
    }

    pub fn live(&self) -> Counts<'static> {
        self.layout.counts(self.window)
    }

    /// Gives back the memory and any file. A thread that still counts here does no harm.
    pub fn replace_with_zeros(&self) -> Result<()> {
        self.window.replace_with_zeros()?;
        if self.side.replace_with_zeros().is_err() {
            Kind::Sums.make_blank(self.side);
        }
        Ok(())
    }
}

/// Its baseline is laid out like its window.
#[derive(Clone, Copy)]
pub struct MemorySlab(pub(super) Pages);

impl MemorySlab {
    /// Makes zeroed pages say that nothing has run.
    pub(super) fn initialise(pages: Pages) -> Self {
        let Ledger { live, baseline } = Self(pages).ledger();
        live.initialise();
        baseline.initialise();
        Self(pages)
    }

    fn ledger(&self) -> Ledger<'static> {
        Ledger {
            live: self.0.live(),
            baseline: self.0.layout.counts(self.0.side),
        }
    }

    fn groups_and_baseline(&self) -> [View<'static>; 2] {
        [self.0.window, self.0.side].map(|pages| self.0.layout.groups(pages))
    }

    fn move_pending_to(&self, total: Counts) {
        self.ledger().move_pending_to(total);
    }

    fn has_pending_groups(&self) -> bool {
        let [live, baseline] = self.groups_and_baseline();
        (live.words().iter().zip(baseline.words())).any(|(live, baseline)| {
            let now = live.load(Relaxed);
            now != 0 && now > baseline.load(Relaxed)
        })
    }

    fn move_pending_groups_to(&self, totals: View) {
        let [live, baseline] = self.groups_and_baseline();
        Kind::Sums.move_pending(live, baseline, totals);
    }

    /// Adds what is pending in some slabs to the stock counters.
    pub fn gather<Slabs: Iterator<Item = Self>>(slabs: impl Fn() -> Slabs) {
        slabs().for_each(|slab| slab.move_pending_to(Counts::stock()));
        if slabs().any(|slab| slab.has_pending_groups()) {
            share::update_totals(|totals| {
                slabs().for_each(|slab| slab.move_pending_groups_to(totals));
            });
        }
    }

    pub fn discard_pending(&self) {
        self.ledger().discard_pending();
        let [live, baseline] = self.groups_and_baseline();
        Kind::Sums.discard_pending(live, baseline);
    }
}
