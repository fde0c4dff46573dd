//! What a pool file held when it was claimed, kept for reset.
//!
//! Most counters are 0, but nearly every page has some that are not, and touching fresh pages is
//! what start-up pays most for. So a snapshot is packed: for every 64 words, a mask of those that
//! are not 0, followed by just those.

use core::sync::atomic::Ordering::Relaxed;

use crate::os::memory::View;

const BLOCK: usize = u64::BITS as usize;

/// The most room that a snapshot of `len` bytes takes.
pub fn room_for(len: usize) -> usize {
    len + len.div_ceil(BLOCK).next_multiple_of(8)
}

pub fn take(source: View, packed: View) {
    let packed = packed.words();
    let mut next = 0;
    for block in source.words().chunks(BLOCK) {
        let (mask_at, mut mask) = (next, 0);
        next += 1;
        for (index, word) in block.iter().enumerate() {
            let word = word.load(Relaxed);
            // A zero is overwritten by what comes next, which is cheaper than a branch.
            packed[next].store(word, Relaxed);
            next += usize::from(word != 0);
            mask |= u64::from(word != 0) << index;
        }
        packed[mask_at].store(mask, Relaxed);
    }
}

/// Does not dirty pages that are already right.
pub fn restore(packed: View, target: View) {
    let mut packed = packed.words().iter().map(|word| word.load(Relaxed));
    let mut next = || packed.next().unwrap_or(0);
    for block in target.words().chunks(BLOCK) {
        let mask = next();
        for (index, word) in block.iter().enumerate() {
            let saved = if mask >> index & 1 == 0 { 0 } else { next() };
            if word.load(Relaxed) != saved {
                word.store(saved, Relaxed);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::os::memory::Mapping;

    #[test]
    fn a_snapshot_fits_its_room_and_restores_every_word() {
        let mut random = fastrand::Rng::with_seed(1);
        for words in [0, 1, 63, 64, 65, 128, 1000] {
            for percent_set in [0, 5, 100] {
                let (len, room) = (8 * words, room_for(8 * words));
                let pages = Mapping::zeroed(len + room).unwrap();
                let (live, packed) = (pages.view().part(0, len), pages.view().part(len, room));
                let mut scramble = || -> Vec<u64> {
                    let set = |word: &core::sync::atomic::AtomicU64| {
                        let value = random.u64(1..) * u64::from(random.u8(..100) < percent_set);
                        word.store(value, Relaxed);
                        value
                    };
                    live.words().iter().map(set).collect()
                };
                let before = scramble();
                take(live, packed);
                scramble();
                restore(packed, live);
                assert!(
                    live.words()
                        .iter()
                        .map(|word| word.load(Relaxed))
                        .eq(before)
                );
            }
        }
    }
}
