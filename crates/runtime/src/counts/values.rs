//! How each kind of value in a profile is added up and cleared.

use core::sync::atomic::{AtomicU8, AtomicU64, Ordering::Relaxed};

use crate::os::memory::View;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    /// Words that add up.
    Sums,
    /// A word of which the earliest wins. It starts with `blank` in each byte.
    Timestamp { blank: u8 },
    /// Bytes that go from 0xff to 0.
    Coverage,
    /// MC/DC bits, which are only ever set.
    Bitmap,
}

impl Kind {
    /// The byte that says that nothing has run.
    fn blank(self) -> u8 {
        match self {
            Self::Sums | Self::Bitmap => 0,
            Self::Timestamp { blank } => blank,
            Self::Coverage => 0xff,
        }
    }

    pub fn is_blank(self, values: View) -> bool {
        match self {
            Self::Sums => values.words().iter().all(|word| word.load(Relaxed) == 0),
            _ => (values.bytes().iter()).all(|byte| byte.load(Relaxed) == self.blank()),
        }
    }

    /// Does not dirty pages that are blank already.
    pub fn make_blank(self, values: View) {
        for byte in values.bytes() {
            if byte.load(Relaxed) != self.blank() {
                byte.store(self.blank(), Relaxed);
            }
        }
    }

    pub fn copy(self, source: View, target: View) {
        if self == Self::Sums {
            return target.copy_changes_from(source);
        }
        for (source, target) in source.bytes().iter().zip(target.bytes()) {
            if target.load(Relaxed) != source.load(Relaxed) {
                target.store(source.load(Relaxed), Relaxed);
            }
        }
    }

    /// The total is updated atomically, since code built without `threads` may be counting in it.
    pub fn move_pending(self, live: View, baseline: View, total: View) {
        let words = || (live.words().iter().zip(baseline.words())).zip(total.words());
        match self {
            Self::Sums => {
                let (live, baseline, total) = (live.words(), baseline.words(), total.words());
                for_each_set(live, |at, now| move_sum(now, &baseline[at], &total[at]));
            }
            Self::Timestamp { .. } => {
                for ((live, baseline), total) in words() {
                    move_timestamp(live, baseline, total);
                }
            }
            Self::Coverage => move_flags(live, baseline, total, |all, new| {
                all.fetch_and(new, Relaxed)
            }),
            Self::Bitmap => {
                move_flags(live, baseline, total, |all, new| all.fetch_or(new, Relaxed))
            }
        }
    }

    pub fn discard_pending(self, live: View, baseline: View) {
        if self == Self::Sums {
            baseline.copy_changes_from(live);
        } else {
            // These must be able to happen again, so they are cleared in place.
            self.make_blank(live);
            self.make_blank(baseline);
        }
    }
}

/// Calls `visit` with the index and value of each word that is not 0. Few are, so it tests four at once.
#[inline(always)]
pub fn for_each_set(words: &[AtomicU64], mut visit: impl FnMut(usize, u64)) {
    let read = |word: &AtomicU64| word.load(Relaxed);
    let mut index = 0;
    while let Some(word) = words.get(index) {
        if let Some([a, b, c, d]) = words[index..].first_chunk()
            && read(a) | read(b) | read(c) | read(d) == 0
        {
            index += 4;
            continue;
        }
        match read(word) {
            0 => {}
            value => visit(index, value),
        }
        index += 1;
    }
}

#[inline(always)]
fn move_sum(now: u64, baseline: &AtomicU64, total: &AtomicU64) {
    let pending = now.saturating_sub(baseline.load(Relaxed));
    if pending != 0 {
        baseline.store(now, Relaxed);
        total.fetch_add(pending, Relaxed);
    }
}

fn move_timestamp(live: &AtomicU64, baseline: &AtomicU64, total: &AtomicU64) {
    let is_set = |time| time != 0 && time != u64::MAX;
    let time = live.load(Relaxed);
    if is_set(time) && baseline.swap(time, Relaxed) != time {
        let earlier = |other| (!is_set(other) || time < other).then_some(time);
        let _ = total.fetch_update(Relaxed, Relaxed, earlier);
    }
}

fn move_flags(live: View, baseline: View, total: View, combine: fn(&AtomicU8, u8) -> u8) {
    for ((live, baseline), total) in live.bytes().iter().zip(baseline.bytes()).zip(total.bytes()) {
        let now = live.load(Relaxed);
        if now != baseline.load(Relaxed) {
            baseline.store(now, Relaxed);
            combine(total, now);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::os::memory::Mapping;

    fn word(value: u64) -> View<'static> {
        let view = Mapping::zeroed(8).unwrap().leak().part(0, 8);
        set(view, value);
        view
    }

    fn set(view: View, value: u64) {
        view.words()[0].store(value, Relaxed);
    }

    /// The total after two threads have each had their value moved to it twice.
    fn total(kind: Kind, values: [u64; 2]) -> u64 {
        let blank = u64::from_ne_bytes([kind.blank(); 8]);
        let total = word(blank);
        assert!(kind.is_blank(total));
        for value in values {
            let (live, baseline) = (word(value), word(blank));
            kind.move_pending(live, baseline, total);
            kind.move_pending(live, baseline, total);
        }
        assert!(!kind.is_blank(total));
        total.words()[0].load(Relaxed)
    }

    #[test]
    fn each_kind_combines_in_its_own_way_and_only_once() {
        assert_eq!(total(Kind::Sums, [5, 7]), 12);
        assert_eq!(total(Kind::Bitmap, [0b011, 0b110]), 0b111);
        assert_eq!(total(Kind::Coverage, [!0xff, !0xff00]), !0xffff);
        for (blank, never) in [(0, 0), (0xff, u64::MAX)] {
            for times in [[9, 4], [4, 9], [never, 4], [4, never]] {
                assert_eq!(total(Kind::Timestamp { blank }, times), 4);
            }
        }
    }

    #[test]
    fn only_what_follows_a_discard_is_moved() {
        let [live, baseline, total] = [5, 0, 0].map(word);
        Kind::Sums.discard_pending(live, baseline);
        set(live, 8);
        Kind::Sums.move_pending(live, baseline, total);
        assert_eq!(total.words()[0].load(Relaxed), 3);

        let [live, baseline, total] = [0b11, 0b01, 0].map(word);
        Kind::Bitmap.discard_pending(live, baseline);
        assert!(Kind::Bitmap.is_blank(live));
        set(live, 0b01);
        Kind::Bitmap.move_pending(live, baseline, total);
        assert_eq!(total.words()[0].load(Relaxed), 0b01);
    }
}
