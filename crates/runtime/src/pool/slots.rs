//! Which files to try when a thread needs one. A *slot* is the number in a file's name.
//!
//! Finding out whether a file is in use takes several system calls. So only a small pool is searched
//! through, and a large one is sampled: it may grow a little although some file is free.

use core::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::Relaxed};

/// Slots from here on are for files that have no lock, which no search may find.
pub const SLOTS: usize = 1 << 24;
const SMALL: usize = u64::BITS as usize;
/// How many earlier slots of a large pool are tried before it grows.
const SAMPLES: usize = 32;
/// The same, right after so many have been tried in vain.
const SAMPLES_WHILE_GROWING: usize = 2;

pub enum Probe<T> {
    Leased(T),
    /// In use, or not ours to use.
    Busy,
    Absent,
}

pub enum Found<T> {
    Leased(T),
    /// A file is to be made, from this slot on.
    Absent(usize),
}

/// What one process remembers between searches.
#[derive(Default)]
pub struct Slots {
    /// One bit for each small slot that it has.
    held: AtomicU64,
    /// The one after the last that it got.
    next: AtomicUsize,
    /// Whether its last search found no free file.
    is_growing: AtomicBool,
}

/// Ends a search as soon as there is a lease or an error, and otherwise tells whether the slot is absent.
macro_rules! is_absent {
    ($probe:expr) => {
        match $probe? {
            Probe::Leased(lease) => return Ok(Found::Leased(lease)),
            Probe::Busy => false,
            Probe::Absent => true,
        }
    };
}

impl Slots {
    pub fn note_held(&self, slot: usize) {
        if slot < SMALL {
            self.held.fetch_or(1 << slot, Relaxed);
        }
        if slot < SLOTS {
            self.next.store(slot + 1, Relaxed);
        }
    }

    /// `seed` should differ from one search to the next.
    pub fn find<T, E>(
        &self,
        seed: u32,
        mut probe: impl FnMut(usize) -> Result<Probe<T>, E>,
    ) -> Result<Found<T>, E> {
        let next = self.next.load(Relaxed);
        let was_growing = self.is_growing.swap(false, Relaxed);
        if next <= SMALL {
            let held = self.held.load(Relaxed);
            for slot in (0..SMALL).filter(|slot| held >> slot & 1 == 0) {
                if is_absent!(probe(slot)) {
                    return Ok(Found::Absent(slot));
                }
            }
        }

        // Files fill the slots from the first, so their end is found by doubling, then by halving.
        let (mut start, mut len) = (next.max(SMALL), 1);
        while start + len <= SLOTS && !is_absent!(probe(start + len - 1)) {
            (start, len) = (start + len, 2 * len);
        }
        let mut end = (start + len - 1).min(SLOTS);
        while start < end {
            let middle = start.midpoint(end);
            match is_absent!(probe(middle)) {
                true => end = middle,
                false => start = middle + 1,
            }
        }

        let samples = if was_growing {
            SAMPLES_WHILE_GROWING
        } else {
            SAMPLES
        };
        let mut random = u64::from(seed);
        for _ in 0..samples {
            random = (random + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32;
            let slot = random as usize % end;
            if is_absent!(probe(slot)) {
                return Ok(Found::Absent(slot));
            }
        }
        self.is_growing.store(true, Relaxed);
        Ok(Found::Absent(end))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Whether each file is in use, and how many have been looked at.
    #[derive(Default)]
    struct Directory {
        busy: Vec<bool>,
        probes: usize,
    }

    impl Directory {
        fn lease(&mut self, process: &Slots) -> usize {
            let found = process.find(self.probes as u32, |slot| {
                self.probes += 1;
                Ok::<_, ()>(match self.busy.get(slot) {
                    Some(true) => Probe::Busy,
                    Some(false) => Probe::Leased(slot),
                    None => Probe::Absent,
                })
            });
            let (Found::Leased(slot) | Found::Absent(slot)) = found.unwrap();
            assert!(slot <= self.busy.len());
            self.busy.resize(self.busy.len().max(slot + 1), false);
            self.busy[slot] = true;
            process.note_held(slot);
            slot
        }

        fn start_process(&mut self, threads: usize) -> Vec<usize> {
            let process = Slots::default();
            (0..threads).map(|_| self.lease(&process)).collect()
        }
    }

    #[test]
    fn a_small_pool_grows_only_when_no_file_is_free() {
        let (mut directory, process) = (Directory::default(), Slots::default());
        directory.start_process(50);
        assert_eq!(directory.lease(&process), 50);
        directory.busy[17] = false;
        assert_eq!([(); 2].map(|()| directory.lease(&process)), [17, 51]);
    }

    #[test]
    fn busy_files_add_next_to_nothing_to_a_search() {
        let mut directory = Directory::default();
        for _ in 0..100 {
            let before = directory.probes;
            directory.start_process(200);
            assert!(
                directory.probes - before
                    <= (1 + SAMPLES_WHILE_GROWING) * 200 + SMALL + 2 * 16 + SAMPLES
            );
        }
        assert_eq!(directory.busy.len(), 20_000);
    }

    #[test]
    fn a_large_pool_stays_near_the_number_of_threads() {
        for threads in [1, 10, 200] {
            let mut random = fastrand::Rng::with_seed(1);
            let mut directory = Directory::default();
            let mut running: Vec<_> = (0..1000 / threads)
                .map(|_| directory.start_process(threads))
                .collect();
            for _ in 0..100_000 / threads {
                for slot in running.swap_remove(random.usize(..running.len())) {
                    directory.busy[slot] = false;
                }
                running.push(directory.start_process(threads));
            }
            assert!(
                directory.busy.len() < 1500,
                "{threads}: {}",
                directory.busy.len()
            );
        }
    }
}
