//! Arithmetic on copies of the image's counters and bitmap.
//!
//! A thread updates its slab with plain loads and stores, and would undo any store by another. So
//! counts are never taken out of a slab. A second copy, the *baseline*, records how much of it has
//! been dealt with, and the difference is *pending*.

use core::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::image::IMAGE;
use crate::memory::Region;
use crate::raw_profile::{Format, has_byte_counters, has_timestamps};

#[derive(Clone, Copy)]
pub struct Counts<'a> {
    pub counters: Region<'a>,
    pub bitmap: Region<'a>,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    /// Words that add up.
    Sums,
    /// A word of which the earliest wins. 0 and all ones mean never.
    Timestamp,
    /// Bytes that go from 0xff to 0.
    Coverage,
    /// MC/DC bits, which are only ever set.
    Bitmap,
}

/// Neighbouring values of one kind.
#[derive(Clone, Copy)]
struct Run {
    kind: Kind,
    offset: usize,
    len: usize,
}

impl Run {
    fn of(self, counts: Counts<'_>) -> Region<'_> {
        let section = match self.kind {
            Kind::Bitmap => counts.bitmap,
            _ => counts.counters,
        };
        section.part(self.offset, self.len)
    }

    fn blank(self) -> u8 {
        match self.kind {
            Kind::Bitmap => 0,
            _ if has_byte_counters() => 0xff,
            _ => 0,
        }
    }
}

fn for_each_run(mut visit: impl FnMut(Run)) {
    let mut visit = |kind, offset, len| visit(Run { kind, offset, len });
    let counters = if has_byte_counters() {
        Kind::Coverage
    } else {
        Kind::Sums
    };
    match Format::of_image() {
        Some(format) if has_timestamps() && !IMAGE.records().is_empty() => {
            // Objects built with other options may have records that make no sense here.
            let section = IMAGE.counters.len();
            let is_sound = |&(offset, len): &(usize, usize)| {
                len >= 8 && offset.is_multiple_of(8) && len <= section.saturating_sub(offset)
            };
            for (offset, len) in format.counter_ranges().filter(is_sound) {
                visit(Kind::Timestamp, offset, 8);
                visit(counters, offset + 8, len - 8);
            }
        }
        _ => visit(counters, 0, IMAGE.counters.len()),
    }
    visit(Kind::Bitmap, 0, IMAGE.bitmap.len());
}

/// Returns how far a counter is past its baseline, and moves the baseline up to it.
fn take_pending(live: &AtomicU64, baseline: &AtomicU64) -> u64 {
    let now = live.load(Relaxed);
    // Reading an untouched page costs a fault, and most counters are 0.
    if now == 0 {
        return 0;
    }
    let pending = now.saturating_sub(baseline.load(Relaxed));
    if pending != 0 {
        baseline.store(now, Relaxed);
    }
    pending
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
    pub fn make_blank(self) {
        if has_byte_counters() {
            self.counters
                .bytes()
                .iter()
                .for_each(|byte| byte.store(0xff, Relaxed));
        }
    }

    /// Blanks all but the sums.
    pub fn keep_only_sums(self) {
        for_each_run(|run| {
            if run.kind != Kind::Sums {
                let bytes = run.of(self).bytes();
                bytes
                    .iter()
                    .for_each(|byte| byte.store(run.blank(), Relaxed));
            }
        });
    }

    pub fn is_blank(self) -> bool {
        let mut all_blank = true;
        for_each_run(|run| {
            let (values, blank) = (run.of(self), run.blank());
            all_blank &= match run.kind {
                Kind::Sums => values.words().iter().all(|word| word.load(Relaxed) == 0),
                _ => values
                    .bytes()
                    .iter()
                    .all(|byte| byte.load(Relaxed) == blank),
            };
        });
        all_blank
    }
}

#[derive(Clone, Copy)]
pub struct Ledger<'a> {
    pub live: Counts<'a>,
    pub baseline: Counts<'a>,
}

impl Ledger<'_> {
    /// The total is updated atomically, since code built without `threads` may be counting in it.
    pub fn move_pending_to(self, total: Counts) {
        for_each_run(|run| {
            let [live, baseline, total] = [self.live, self.baseline, total].map(|all| run.of(all));
            match run.kind {
                Kind::Sums => add_sums(live.words(), baseline.words(), total.words()),
                Kind::Timestamp => {
                    add_timestamp(&live.words()[0], &baseline.words()[0], &total.words()[0]);
                }
                Kind::Coverage | Kind::Bitmap => add_flags(run, live, baseline, total),
            }
        });
    }

    pub fn discard_pending(self) {
        for_each_run(|run| {
            let (live, baseline) = (run.of(self.live), run.of(self.baseline));
            if run.kind == Kind::Sums {
                return copy_changes(live, baseline);
            }
            // These must be able to happen again, so they are cleared in place.
            let blank = run.blank();
            for byte in live.bytes().iter().chain(baseline.bytes()) {
                if byte.load(Relaxed) != blank {
                    byte.store(blank, Relaxed);
                }
            }
        });
    }
}

pub fn add_sums(live: &[AtomicU64], baseline: &[AtomicU64], total: &[AtomicU64]) {
    for ((live, baseline), total) in live.iter().zip(baseline).zip(total) {
        let pending = take_pending(live, baseline);
        if pending != 0 {
            total.fetch_add(pending, Relaxed);
        }
    }
}

fn add_timestamp(live: &AtomicU64, baseline: &AtomicU64, total: &AtomicU64) {
    let is_set = |time| time != 0 && time != u64::MAX;
    let time = live.load(Relaxed);
    if is_set(time) && baseline.swap(time, Relaxed) != time {
        let earlier = |other| (!is_set(other) || time < other).then_some(time);
        let _ = total.fetch_update(Relaxed, Relaxed, earlier);
    }
}

fn add_flags(run: Run, live: Region, baseline: Region, total: Region) {
    for ((live, baseline), total) in live.bytes().iter().zip(baseline.bytes()).zip(total.bytes()) {
        let now = live.load(Relaxed);
        if now != baseline.load(Relaxed) {
            baseline.store(now, Relaxed);
            match run.kind {
                Kind::Bitmap => total.fetch_or(now, Relaxed),
                _ => total.fetch_and(now, Relaxed),
            };
        }
    }
}

/// Copies words, without dirtying pages that are already right.
pub fn copy_changes(from: Region, to: Region) {
    for (from, to) in from.words().iter().zip(to.words()) {
        let word = from.load(Relaxed);
        if to.load(Relaxed) != word {
            to.store(word, Relaxed);
        }
    }
}
