//! One image's pool, and how slabs get and lose its files.

use core::ops::Range;
use core::ptr;

use instrlower_format::version_word;

use super::files::Files;
use super::pattern::{self, Meanings};
use super::trouble::{self, Trouble};
use crate::counts::{Counts, Ledger, WindowLayout};
use crate::image::{IMAGE, RawProfile, elf, stock};
use crate::os::memory::{Mapping, View};
use crate::os::report::Warning;
use crate::os::text::{PATH_MAX, Text};
use crate::os::{file, glibc, thread};
use crate::slab::{Entry, FileSlab, Lock, MemorySlab, Slab, registry};

pub struct Pool {
    files: Files,
    pattern: &'static [u8],
    build_hash: u64,
    /// The stock counters' baseline, laid out like a window, then two paths, the pool itself and its
    /// pattern.
    pages: View<'static>,
}

impl Pool {
    /// Warns if there can be none.
    pub fn new(pattern: &[u8]) -> Option<&'static Self> {
        let refuse = |reason: core::fmt::Arguments, cure| {
            trouble::warn_of_no_pool(pattern, reason, cure);
            None
        };
        if IMAGE.uses_share() {
            let reason = format_args!("since the program was built with `share`");
            return refuse(reason, "build it with `threads` to survive a kill");
        }
        let Some(profile) = RawProfile::of_image() else {
            let version = version_word::version(stock::version_word());
            let reason = format_args!("since raw profile version {version} is unknown");
            return refuse(reason, "use a newer libinstrlower_rt.a");
        };
        let window_len = WindowLayout::of_image().len();
        let own_offset = window_len + 2 * PATH_MAX;
        let pattern_offset = own_offset + size_of::<Self>();
        let mut pages = match Mapping::zeroed(pattern_offset + pattern.len()) {
            Ok(pages) => pages,
            Err(error) => return refuse(format_args!("{error}"), error.cure()),
        };

        let identity = profile.identity(elf::read_only_segments());
        let paths = &mut pages.bytes()[window_len..own_offset];
        let stem = ptr::from_ref(write_stem(pattern, identity.hash, paths));
        let copy = &mut pages.bytes()[pattern_offset..][..pattern.len()];
        copy.copy_from_slice(pattern);
        let pattern = ptr::from_ref(copy);
        let pages = pages.leak();
        let place = ptr::with_exposed_provenance_mut::<Self>(pages.start() + own_offset);
        // SAFETY: all three lie in the leaked pages. The texts are never written again, and the place
        // is aligned and unused.
        let pool = unsafe {
            let files = Files::new(&*stem, profile, identity.size);
            place.write(Self {
                files,
                pattern: &*pattern,
                build_hash: identity.hash,
                pages,
            });
            &*place
        };
        pool.stock_ledger().baseline.initialise();
        Some(pool)
    }

    pub fn has_pattern(&self, pattern: &[u8]) -> bool {
        self.pattern == pattern
    }

    /// Whether the pattern is this pool's, and still means the same files.
    pub fn would_be_chosen_by(&self, pattern: &[u8]) -> bool {
        let has_moved = |mut paths: Mapping| {
            write_stem(pattern, self.build_hash, paths.bytes()) != self.files.stem
        };
        self.has_pattern(pattern) && !Mapping::zeroed(2 * PATH_MAX).is_ok_and(has_moved)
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
        match (self.files.lease()).and_then(|lease| Ok(FileSlab::attach(&slab, lease)?)) {
            Ok(file) => Slab::File(file),
            Err(trouble) => {
                self.warn_of_counts_in_memory(trouble);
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

    pub fn warn_of_counts_in_memory(&self, trouble: Trouble) {
        trouble::warn_of_counts_in_memory(self.files.stem, trouble);
    }

    /// For a file that should never have been made.
    pub fn remove_if_blank(&self, file: &FileSlab) {
        if file.live().is_blank() {
            self.files.remove(file.slot);
        }
    }

    /// A forked child shares no file with its parent, and leaves to it all that was counted so far.
    ///
    /// # Safety
    /// The calling thread must be the only one.
    pub unsafe fn part_from_parent(&self, lock: &Lock) {
        // SAFETY: the other slabs' threads do not exist here.
        unsafe { registry::remove_others() };
        self.stock_ledger().discard_pending();
        let Some(own) = registry::own() else {
            return;
        };
        match own.clear(lock) {
            Ok(blank) => *own.slab(lock) = self.give_file_to(blank),
            Err(error) => trouble::warn_of_shared_file(self.files.stem, error),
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
            format_args!("TMPDIR is not set; using default%c.profraw; set it, or leave out %t"),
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
