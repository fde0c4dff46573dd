//! Whether this image counts into a pool of files, and which.

use core::cell::UnsafeCell;
use core::sync::atomic::AtomicU8;
use core::sync::atomic::Ordering::{Acquire, Release};
use core::{fmt, ptr};

use crate::counts::{Counts, Ledger};
use crate::image::IMAGE;
use crate::memory::{Mapping, Region};
use crate::pool_file::{self, Files};
use crate::raw_profile::Format;
use crate::slab::{Layout, Slab};
use crate::text::{PATH_MAX, Text, Warning};
use crate::{pattern, registry, stock, sys};

pub struct Pool {
    files: Files,
    /// A window that says how much of the stock counters is in files already, then the files' stem.
    pages: Region<'static>,
}

const UNDECIDED: u8 = 0;
const DECIDING: u8 = 1;
const ABSENT: u8 = 2;
const PRESENT: u8 = 3;

struct Global {
    state: AtomicU8,
    pool: UnsafeCell<Option<Pool>>,
}

// SAFETY: `pool` is written only by the thread that set DECIDING, and read only while PRESENT.
unsafe impl Sync for Global {}

static GLOBAL: Global = Global {
    state: AtomicU8::new(UNDECIDED),
    pool: UnsafeCell::new(None),
};

/// Once counts are at risk, further trouble is no news.
static COUNTS_IN_MEMORY: Warning = Warning::new();

pub fn current() -> Option<&'static Pool> {
    // SAFETY: see `Global`.
    (GLOBAL.state.load(Acquire) == PRESENT).then(|| unsafe { &*GLOBAL.pool.get() }.as_ref())?
}

/// Also answers before the image's constructor has run, as when a library's calls into it.
pub fn current_or_initial() -> Option<&'static Pool> {
    if stock::has_environment() {
        decide_if(UNDECIDED, stock::initial_pattern);
    }
    current()
}

/// Starts a pool if the pattern asks for one and there is none yet. From then on, the environment
/// no longer matters.
pub fn start(pattern: &[u8]) -> Option<&'static Pool> {
    decide_if(UNDECIDED, || pattern);
    decide_if(ABSENT, || pattern);
    current()
}

/// Signals must be blocked, and the thread must have a slab.
fn decide_if<'a>(state: u8, pattern: impl FnOnce() -> &'a [u8]) {
    loop {
        match GLOBAL
            .state
            .compare_exchange(state, DECIDING, Acquire, Acquire)
        {
            Ok(_) => break,
            Err(DECIDING) => sys::pause_briefly(),
            Err(_) => return,
        }
    }
    let pool = Pool::new(pattern());
    let state = if pool.is_some() { PRESENT } else { ABSENT };
    // SAFETY: this thread set DECIDING.
    unsafe { *GLOBAL.pool.get() = pool };
    GLOBAL.state.store(state, Release);
}

/// # Safety
/// Nothing may use the pool again.
pub unsafe fn unmap() {
    if let Some(pool) = current() {
        GLOBAL.state.store(ABSENT, Release);
        // SAFETY: `Pool::new` leaked the pages.
        drop(unsafe { Mapping::from_raw(pool.pages) });
    }
}

impl Pool {
    fn new(pattern: &[u8]) -> Option<Self> {
        if !pattern::is_continuous(pattern) {
            return None;
        }
        let refuse = |reason: fmt::Arguments| {
            let instead = "the profile is written at exit instead";
            COUNTS_IN_MEMORY.give(pattern, format_args!("%c is ignored, {reason}; {instead}"));
            None
        };
        if !IMAGE.groups.is_empty() {
            return refuse(format_args!("since the program was built with `share`"));
        }
        let Some(format) = Format::of_image() else {
            let version = stock::version_word() as u32;
            return refuse(format_args!(
                "since raw profile version {version} is unknown"
            ));
        };
        let window_len = Layout::of_image().window_len();
        let mut pages = match Mapping::zeroed(window_len + 2 * PATH_MAX) {
            Ok(pages) => pages,
            Err(error) => return refuse(format_args!("{error}")),
        };

        let identity = format.identity();
        let (stem, directory) = pages.bytes()[window_len..].split_at_mut(PATH_MAX);
        // A daemon changes its directory. If this one has no name, paths stay relative.
        let directory_len = sys::current_directory(directory).unwrap_or(0);
        let mut stem = Text::new(stem);
        pattern::write_pool_stem(
            pattern,
            identity.hash,
            &directory[..directory_len],
            &mut stem,
        );
        let stem = ptr::from_ref(stem.into_bytes());

        let pages = pages.leak();
        // SAFETY: the stem lies in the leaked pages, and is never written again.
        let stem = unsafe { &*stem };
        let files = Files {
            stem,
            format,
            size: identity.size,
        };
        let pool = Self { files, pages };
        pool.stock_ledger().baseline.make_blank();
        Some(pool)
    }

    pub fn format(&self) -> &'static Format {
        self.files.format
    }

    pub fn stock_baseline(&self) -> Region<'static> {
        self.pages
    }

    /// What is pending here came from slabs in memory, or from code built without `threads`.
    pub fn stock_ledger(&self) -> Ledger<'static> {
        Ledger {
            live: Counts::stock(),
            baseline: Layout::of_image().counts(self.pages),
        }
    }

    /// Attaches a file to the calling thread's blank slab, or warns and leaves it in memory.
    pub fn give_file_to(&self, slab: &Slab) -> bool {
        let attached = self.files.lease().and_then(|lease| slab.attach(lease));
        if let Err(error) = attached {
            self.warn_of_counts_in_memory(format_args!("{error}"));
        }
        attached.is_ok()
    }

    pub fn warn_of_counts_in_memory(&self, cause: fmt::Arguments) {
        let consequence =
            "counts stay in memory, and are lost unless they can be saved there at exit";
        COUNTS_IN_MEMORY.give(self.files.stem, format_args!("{cause}; {consequence}"));
    }

    /// A forked child shares no file with its parent, and leaves to it all that was counted so far.
    ///
    /// # Safety
    /// The calling thread must be the only one.
    pub unsafe fn part_from_parent(&self) {
        let own = registry::own_slab();
        // SAFETY: the other slabs' threads do not exist here.
        unsafe { registry::unmap_all_but(own) };
        pool_file::forget_held_slots();
        self.stock_ledger().discard_pending();
        if let Some(slab) = own {
            match slab.start_afresh() {
                Ok(()) => _ = self.give_file_to(slab),
                Err(error) => COUNTS_IN_MEMORY.give(
                    self.files.stem,
                    format_args!("{error}; a child shares its parent's file, and may lose counts"),
                ),
            }
        }
    }
}
