//! Keeps a quarter of the mappings that Linux allows a process for the program itself.
//!
//! Each thread maps a file for each library that it counts in. Neighbouring mappings of plain memory
//! are joined into one, so those need no budget.

use core::ptr;
use core::sync::atomic::Ordering::Relaxed;
use core::sync::atomic::{AtomicPtr, AtomicUsize};

use super::file;
use super::process_wide::ProcessWide;

/// Any limit allows so many, so a process with fewer never looks it up.
const ALWAYS_ALLOWED: usize = 1024;
const DEFAULT_LIMIT: usize = 65_530;

static SPENT_BY_IMAGE: AtomicUsize = AtomicUsize::new(0);
static SPENT: AtomicPtr<AtomicUsize> = AtomicPtr::new(ptr::from_ref(&SPENT_BY_IMAGE).cast_mut());

/// From now on, this image spends the same budget as the others that have called this.
/// Only for a constructor.
pub fn share_with_other_images() {
    if let Some(shared) = ProcessWide::get() {
        SPENT.store(ptr::from_ref(&shared.file_mappings).cast_mut(), Relaxed);
    }
}

fn budget() -> usize {
    static LIMIT: AtomicUsize = AtomicUsize::new(0);
    if LIMIT.load(Relaxed) == 0 {
        let mut digits = [0; 24];
        let text = file::read(c"/proc/sys/vm/max_map_count", &mut digits).unwrap_or_default();
        let limit = str::from_utf8(text.trim_ascii())
            .ok()
            .and_then(|text| text.parse().ok());
        LIMIT.store(limit.unwrap_or(DEFAULT_LIMIT), Relaxed);
    }
    LIMIT.load(Relaxed) / 4 * 3
}

/// The right to have some mappings, given back on drop.
pub struct Permit {
    spent: &'static AtomicUsize,
    mappings: usize,
}

impl Permit {
    pub fn new(mappings: usize) -> Option<Self> {
        // SAFETY: it points to a static, or into a page that is never unmapped.
        let spent = unsafe { &*SPENT.load(Relaxed) };
        let total = spent.fetch_add(mappings, Relaxed) + mappings;
        let permit = Self { spent, mappings };
        (total <= ALWAYS_ALLOWED || total <= budget()).then_some(permit)
    }
}

impl Drop for Permit {
    fn drop(&mut self) {
        self.spent.fetch_sub(self.mappings, Relaxed);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn three_quarters_of_the_limit_can_be_spent_and_spent_again() {
        let limit = std::fs::read_to_string("/proc/sys/vm/max_map_count").unwrap();
        let most = Permit::new(limit.trim().parse::<usize>().unwrap() / 4 * 3 - 1).unwrap();
        assert!(Permit::new(2).is_none());
        let _last = Permit::new(1).unwrap();
        assert!(Permit::new(1).is_none());
        drop(most);
        assert!(Permit::new(2).is_some());
    }
}
