//! One image's pool, and how slabs get and lose its files.

use core::ops::Range;
use core::{fmt, ptr};

use instrlower_format::version_word;

use super::files::{self, Files};
use super::pattern::{self, Meanings};
use crate::counts::{Counts, Ledger, WindowLayout};
use crate::image::{IMAGE, RawProfile, elf, stock};
use crate::os::memory::{Mapping, View};
use crate::os::report::Warning;
use crate::os::text::{PATH_MAX, Text};
use crate::os::{file, glibc, thread};
use crate::slab::{Entry, FileSlab, Lock, MemorySlab, Slab, registry};

/// Once counts are at risk, further trouble is no news.
static COUNTS_IN_MEMORY: Warning = Warning::new();

pub struct Pool {
    files: Files,
    /// The stock counters' baseline, laid out like a window, and then the files' stem.
    pages: View<'static>,
}

impl Pool {
    /// `None` unless the pattern asks for a pool, and there can be one.
    pub(super) fn new(pattern: &[u8]) -> Option<Self> {
        if !pattern::is_continuous(pattern) {
            return None;
        }
        let refuse = |reason: fmt::Arguments| {
            let instead = "the profile is written at exit instead";
            COUNTS_IN_MEMORY.give(pattern, format_args!("%c is ignored, {reason}; {instead}"));
            None
        };
        if IMAGE.uses_share() {
            return refuse(format_args!("since the program was built with `share`"));
        }
        let Some(profile) = RawProfile::of_image() else {
            let version = version_word::version(stock::version_word());
            return refuse(format_args!(
                "since raw profile version {version} is unknown"
            ));
        };
        let window_len = WindowLayout::of_image().len();
        let mut pages = match Mapping::zeroed(window_len + 2 * PATH_MAX) {
            Ok(pages) => pages,
            Err(error) => return refuse(format_args!("{error}")),
        };

        let identity = profile.identity(elf::read_only_segments());
        let stem = ptr::from_ref(write_stem(
            pattern,
            identity.hash,
            &mut pages.bytes()[window_len..],
        ));
        let pages = pages.leak();
        let files = Files {
            // SAFETY: the stem lies in the leaked pages, and is never written again.
            stem: unsafe { &*stem },
            profile,
            size: identity.size,
        };
        let pool = Self { files, pages };
        pool.stock_ledger().baseline.initialise();
        Some(pool)
    }

    pub fn profile(&self) -> &RawProfile {
        &self.files.profile
    }

    pub fn addresses(&self) -> Range<usize> {
        self.pages.addresses()
    }

    /// A window that says how much of the stock counters is in files already.
    pub fn stock_baseline(&self) -> View<'static> {
        self.pages
    }

    /// What is pending here came from slabs in memory, or from code built without `threads`.
    pub fn stock_ledger(&self) -> Ledger<'static> {
        Ledger {
            live: Counts::stock(),
            baseline: WindowLayout::of_image().counts(self.pages),
        }
    }

    /// Attaches a file to the calling thread's blank slab, or warns and leaves it in memory.
    pub fn give_file_to(&self, slab: MemorySlab) -> Slab {
        match (self.files.lease()).and_then(|lease| FileSlab::attach(&slab, lease)) {
            Ok(file) => Slab::File(file),
            Err(error) => {
                self.warn_of_counts_in_memory(format_args!("{error}"));
                Slab::Memory(slab)
            }
        }
    }

    /// If the calling thread's slab is memory, tries to make it a file that has the same counts.
    pub fn move_to_file(&self, lock: &Lock, own: &Entry) {
        let Some(slab) = own.in_memory(lock) else {
            return;
        };
        slab.move_pending_to(Counts::stock());
        if let Ok(blank) = own.clear(lock) {
            *own.slab(lock) = self.give_file_to(blank);
            own.with_file(lock, |file| file.add(self.stock_ledger()));
        }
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
    pub unsafe fn part_from_parent(&self, lock: &Lock) {
        // SAFETY: the other slabs' threads do not exist here.
        unsafe { registry::remove_others() };
        files::forget_held_slots();
        self.stock_ledger().discard_pending();
        let Some(own) = registry::own() else {
            return;
        };
        match own.clear(lock) {
            Ok(blank) => *own.slab(lock) = self.give_file_to(blank),
            Err(error) => COUNTS_IN_MEMORY.give(
                self.files.stem,
                format_args!("{error}; a child shares its parent's file, and may lose counts"),
            ),
        }
    }
}

/// `buffer` has room for two paths.
fn write_stem<'a>(mut pattern: &[u8], build_hash: u64, buffer: &'a mut [u8]) -> &'a [u8] {
    static NO_TMPDIR: Warning = Warning::new();
    let temporary_directory = glibc::environment(c"TMPDIR").unwrap_or_default();
    if pattern::has(pattern, b't') && temporary_directory.is_empty() {
        NO_TMPDIR.give(
            pattern,
            format_args!("TMPDIR is not set; using default%c.profraw"),
        );
        pattern = b"default";
    }
    let (stem, directory) = buffer.split_at_mut(PATH_MAX);
    let mut host = [0; _];
    let meanings = Meanings {
        // A daemon changes its directory, so it is looked up now.
        current_directory: file::current_directory(directory).unwrap_or_default(),
        temporary_directory,
        process: thread::process_id(),
        host: match pattern::has(pattern, b'h') {
            true => glibc::host_name(&mut host),
            false => &[],
        },
        build_hash,
        build_id: elf::build_id(),
    };
    let mut stem = Text::new(stem);
    pattern::write_pool_stem(pattern, &meanings, &mut stem);
    stem.into_bytes()
}
