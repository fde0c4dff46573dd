//! Which slabs to try when a new thread looks for one whose owner has ended.
//!
//! Each costs a system call, so a search among thousands of live threads must give up. Young threads
//! are the likeliest to have ended, so it tries the slabs that were claimed last, and then a few
//! others, which take turns.

use core::sync::atomic::{AtomicUsize, Ordering::Relaxed};

const RECENT: usize = 16;
/// More than the recent ones, which may be neighbours that have all just been taken.
const OTHERS: usize = RECENT + 8;

pub struct Search {
    recent: [AtomicUsize; RECENT],
    claims: AtomicUsize,
    turn: AtomicUsize,
}

impl Search {
    pub const fn new() -> Self {
        Self {
            recent: [const { AtomicUsize::new(0) }; RECENT],
            claims: AtomicUsize::new(0),
            turn: AtomicUsize::new(0),
        }
    }

    pub fn note_claim(&self, index: usize) {
        self.recent[self.claims.fetch_add(1, Relaxed) % RECENT].store(index, Relaxed);
    }

    fn next_turn(&self, len: usize) -> usize {
        let index = (self.turn.load(Relaxed) + 1) % len;
        self.turn.store(index, Relaxed);
        index
    }

    /// Returns the first index, below `len`, that `adopt` accepts.
    pub fn find(&self, len: usize, mut adopt: impl FnMut(usize) -> bool) -> Option<usize> {
        if len <= RECENT + OTHERS {
            return (0..len).find(|&index| adopt(index));
        }
        let mut recent = self.recent.iter().map(|index| index.load(Relaxed));
        recent
            .find(|&index| index < len && adopt(index))
            .or_else(|| {
                let mut others = (0..OTHERS).map(|_| self.next_turn(len));
                others
                    .find(|&index| adopt(index))
                    .inspect(|&index| self.note_claim(index))
            })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Whether each slab's thread is alive.
    struct Slabs(Search, Vec<bool>);

    impl Slabs {
        fn start_thread(&mut self) -> usize {
            let Self(search, alive) = self;
            let mut tries = 0;
            let found = search.find(alive.len(), |index| {
                tries += 1;
                !alive[index]
            });
            assert!(tries <= RECENT + OTHERS);
            let index = found.unwrap_or_else(|| {
                search.note_claim(alive.len());
                alive.push(false);
                alive.len() - 1
            });
            alive[index] = true;
            index
        }

        fn run_at_once(&mut self, threads: usize) {
            let started: Vec<_> = (0..threads).map(|_| self.start_thread()).collect();
            started.into_iter().for_each(|index| self.1[index] = false);
        }
    }

    #[test]
    fn short_threads_beside_many_sleepers_need_few_slabs() {
        let mut slabs = Slabs(Search::new(), Vec::new());
        (0..5000).for_each(|_| _ = slabs.start_thread());
        (0..10_000).for_each(|_| slabs.run_at_once(8));
        assert_eq!(slabs.1.len(), 5008);
    }

    #[test]
    fn waves_of_threads_reuse_the_slabs_of_the_last() {
        let mut slabs = Slabs(Search::new(), Vec::new());
        (0..50).for_each(|_| slabs.run_at_once(1000));
        assert!((1000..1050).contains(&slabs.1.len()), "{}", slabs.1.len());
    }
}
