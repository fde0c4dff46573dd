//! Whole copies of the image's counters and bitmap.

use core::sync::atomic::Ordering::Relaxed;

use instrlower_format::raw::WORD;
use instrlower_format::version_word::{SINGLE_BYTE_COVERAGE, TEMPORAL_PROFILE};

use super::values::Kind;
use crate::image::{IMAGE, RawProfile, stock};
use crate::os::memory::View;

#[derive(Clone, Copy)]
pub struct Counts<'a> {
    pub counters: View<'a>,
    pub bitmap: View<'a>,
}

/// Neighbouring values of one kind.
#[derive(Clone, Copy)]
struct Run {
    kind: Kind,
    offset: usize,
    len: usize,
}

impl Run {
    fn of(self, counts: Counts<'_>) -> View<'_> {
        let section = match self.kind {
            Kind::Bitmap => counts.bitmap,
            _ => counts.counters,
        };
        section.part(self.offset, self.len)
    }
}

fn has_flag(flag: u64) -> bool {
    stock::version_word() & flag != 0
}

fn for_each_run(mut visit: impl FnMut(Run)) {
    let mut visit = |kind, offset, len| visit(Run { kind, offset, len });
    let (counters, blank) = match Counts::have_byte_counters() {
        true => (Kind::Coverage, 0xff),
        false => (Kind::Sums, 0),
    };
    let section = IMAGE.counters.len();
    let mut has_timestamps = false;
    if Counts::have_timestamps()
        && let Some(profile) = RawProfile::of_image()
    {
        for (offset, len) in profile.counter_ranges() {
            has_timestamps = true;
            // Objects built with other options may have records that make no sense here.
            if len >= WORD && offset.is_multiple_of(WORD) && len <= section.saturating_sub(offset) {
                visit(Kind::Timestamp { blank }, offset, WORD);
                visit(counters, offset + WORD, len - WORD);
            }
        }
    }
    if !has_timestamps {
        visit(counters, 0, section);
    }
    visit(Kind::Bitmap, 0, IMAGE.bitmap.len());
}

impl Counts<'_> {
    /// What the stock runtime writes.
    pub fn stock() -> Self {
        Self {
            counters: IMAGE.stock_counters(),
            bitmap: IMAGE.stock_bitmap(),
        }
    }

    /// Makes zeroed memory say that nothing has run.
    pub fn initialise(self) {
        if Self::have_byte_counters() {
            for byte in self.counters.bytes() {
                byte.store(0xff, Relaxed);
            }
        }
    }

    /// Does not dirty pages that are already right.
    pub fn copy_from(self, source: Counts) {
        for_each_run(|run| run.kind.copy(run.of(source), run.of(self)));
    }

    pub fn have_byte_counters() -> bool {
        has_flag(SINGLE_BYTE_COVERAGE)
    }

    pub fn have_timestamps() -> bool {
        has_flag(TEMPORAL_PROFILE)
    }

    pub fn keep_only_sums(self) {
        for_each_run(|run| {
            if run.kind != Kind::Sums {
                run.kind.make_blank(run.of(self));
            }
        });
    }

    pub fn is_blank(self) -> bool {
        let mut all_blank = true;
        for_each_run(|run| all_blank &= run.kind.is_blank(run.of(self)));
        all_blank
    }
}

/// Counts that may be growing, and their baseline.
#[derive(Clone, Copy)]
pub struct Ledger<'a> {
    pub live: Counts<'a>,
    pub baseline: Counts<'a>,
}

impl Ledger<'_> {
    pub fn move_pending_to(self, total: Counts) {
        for_each_run(|run| {
            let [live, baseline, total] = [self.live, self.baseline, total].map(|all| run.of(all));
            run.kind.move_pending(live, baseline, total);
        });
    }

    pub fn discard_pending(self) {
        for_each_run(|run| (run.kind).discard_pending(run.of(self.live), run.of(self.baseline)));
    }
}
