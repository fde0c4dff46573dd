//! One image's pool, and how slabs get and lose its files.

use core::ops::Range;
use core::{iter, ptr};

use instrlower_format::version_word;

use super::files::Files;
use super::pattern::{self, Meanings};
use super::trouble;
use crate::counts::{Counts, Ledger, WindowLayout};
use crate::image::{IMAGE, RawProfile, elf, stock};
use crate::os::memory::{Mapping, View};
use crate::os::report::Warning;
use crate::os::text::{PATH_MAX, Text};
use crate::os::{self, Errno, glibc, path, thread};
use crate::slab::{Entry, FileSlab, Kept, Lease, Lock, MemorySlab, Slab, Trouble, registry};
use crate::store::{Loss, Store};

pub struct Pool {
    source: Source,
    profile: RawProfile,
    /// The stock counters' baseline, laid out like a window, then the pool's texts, and the pool itself.
    pages: View<'static>,
}

#[allow(clippy::large_enum_variant, reason = "there is only one")]
enum Source {
    Pattern {
        files: Files,
        pattern: &'static [u8],
        build_hash: u64,
    },
    Store(Store),
}

impl Pool {
    /// `make` gets `text_len` bytes that last as long as the pool, unless it fails.
    fn place(
        profile: RawProfile,
        text_len: usize,
        make: impl FnOnce(&'static mut [u8]) -> os::Result<Source>,
    ) -> os::Result<&'static Self> {
        let window_len = WindowLayout::of_image().len();
        let own_offset = (window_len + text_len).next_multiple_of(align_of::<Self>());
        let mut pages = Mapping::zeroed(own_offset + size_of::<Self>())?;
        let texts = ptr::from_mut(&mut pages.bytes()[window_len..][..text_len]);
        // SAFETY: the pages are leaked if a source is made, and nothing else uses these bytes.
        let source = make(unsafe { &mut *texts })?;
        let pages = pages.leak();
        let place = ptr::with_exposed_provenance_mut::<Self>(pages.start() + own_offset);
        // SAFETY: the place lies in the leaked pages, and is aligned and unused.
        let pool = unsafe {
            place.write(Self {
                source,
                profile,
                pages,
            });
            &*place
        };
        pool.stock_ledger().baseline.initialise();
        Ok(pool)
    }

    /// For a pattern with `%c`. Warns if there can be none.
    pub fn new(pattern: &[u8]) -> Option<&'static Self> {
        let refuse = |reason: core::fmt::Arguments, cure| {
            trouble::warn_of_no_pool(pattern, reason, cure);
            None
        };
        if IMAGE.uses_share() {
            let reason = format_args!("since the program was built with `share`");
            return refuse(reason, trouble::STORE_CURE);
        }
        let Some(profile) = RawProfile::of_image() else {
            let version = version_word::version(stock::version_word());
            let reason = format_args!("since raw profile version {version} is unknown");
            return refuse(reason, Errno::UNKNOWN_FORMAT.cure());
        };
        let pool = Self::place(profile, 2 * PATH_MAX + pattern.len(), |texts| {
            let identity = profile.identity(elf::read_only_segments());
            let (paths, copy) = texts.split_at_mut(2 * PATH_MAX);
            copy.copy_from_slice(pattern);
            let stem = write_stem(pattern, identity.hash, paths);
            Ok(Source::Pattern {
                files: Files::new(stem, profile, identity.size),
                pattern: copy,
                build_hash: identity.hash,
            })
        });
        pool.map_or_else(|error| refuse(format_args!("{error}"), error.cure()), Some)
    }

    pub fn in_store(directory: &[u8]) -> os::Result<&'static Self> {
        let profile = RawProfile::of_image().ok_or(Errno::UNKNOWN_FORMAT)?;
        Self::place(profile, PATH_MAX, |buffer| {
            // A daemon changes its directory, so that is looked up now.
            let mut absolute = Text::new(buffer);
            path::write_absolute(directory, &mut absolute);
            if !directory.ends_with(b"/") {
                absolute.push(b"/");
            }
            absolute.as_c_str()?;
            Store::open(absolute.into_bytes(), profile).map(Source::Store)
        })
    }

    pub fn store(&self) -> Option<&Store> {
        match &self.source {
            Source::Pattern { .. } => None,
            Source::Store(store) => Some(store),
        }
    }

    pub fn has_pattern(&self, wanted: &[u8]) -> bool {
        matches!(self.source, Source::Pattern { pattern, .. } if pattern == wanted)
    }

    /// Whether the pattern is this pool's, and still means the same files.
    pub fn would_be_chosen_by(&self, pattern: &[u8]) -> bool {
        let Source::Pattern {
            files, build_hash, ..
        } = &self.source
        else {
            return false;
        };
        let has_moved =
            |mut paths: Mapping| write_stem(pattern, *build_hash, paths.bytes()) != files.stem;
        self.has_pattern(pattern) && !Mapping::zeroed(2 * PATH_MAX).is_ok_and(has_moved)
    }

    pub fn profile(&self) -> &RawProfile {
        &self.profile
    }

    pub fn addresses(&self) -> impl Iterator<Item = Range<usize>> {
        iter::once(self.pages.addresses()).chain(self.store().map(Store::addresses))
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

    fn lease(&self) -> Result<Lease, Trouble> {
        match &self.source {
            Source::Pattern { files, .. } => files.lease(),
            Source::Store(store) => store.lease(),
        }
    }

    /// Attaches a file to the calling thread's blank slab, or warns and leaves it in memory.
    pub fn give_file_to(&self, slab: MemorySlab) -> Slab {
        self.attach(slab, self.lease())
    }

    fn attach(&self, slab: MemorySlab, lease: Result<Lease, Trouble>) -> Slab {
        match lease.and_then(|lease| Ok(FileSlab::attach(&slab, lease)?)) {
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
        MemorySlab::gather(|| iter::once(slab));
        if let Ok(blank) = own.clear(lock) {
            *own.slab(lock) = self.give_file_to(blank);
            own.with_file(lock, |file| {
                self.save_stock(file, FileSlab::add).unwrap_or(Ok(()))
            });
        }
    }

    /// Has `add` move what is pending in the stock counters to a file. `None` if there is no room.
    pub fn save_stock(&self, file: &FileSlab, add: fn(&FileSlab, Ledger) -> Kept) -> Option<Kept> {
        match self.store().map(|_| file.allocate_for(Counts::stock())) {
            None | Some(Ok(true)) => Some(add(file, self.stock_ledger())),
            Some(Ok(false)) => Some(Ok(())),
            Some(Err(error)) => {
                self.warn_of_counts_in_memory(error.into());
                None
            }
        }
    }

    pub fn warn_of_counts_in_memory(&self, trouble: Trouble) {
        match &self.source {
            Source::Pattern { files, .. } => trouble::warn_of_counts_in_memory(files.stem, trouble),
            Source::Store(store) => store.warn(Loss::Thread, trouble),
        }
    }

    /// For a file that should never have been made.
    pub fn remove_if_blank(&self, file: &FileSlab) {
        if let Source::Pattern { files, .. } = &self.source
            && file.live().is_blank()
        {
            files.remove(file.slot);
        }
    }

    /// A forked child counts in no window of its parent's.
    ///
    /// # Safety
    /// The calling thread must be the only one.
    pub unsafe fn part_from_parent(&self, lock: &Lock) {
        // SAFETY: the other slabs' threads do not exist here.
        unsafe { registry::remove_others() };
        match &self.source {
            Source::Pattern { files, .. } => self.start_from_zero(lock, files),
            Source::Store(store) => self.start_from_inheritance(lock, store),
        }
    }

    /// Leaves to the parent all that was counted so far.
    fn start_from_zero(&self, lock: &Lock, files: &Files) {
        self.stock_ledger().discard_pending();
        let Some(own) = registry::own() else {
            return;
        };
        match own.clear(lock) {
            Ok(blank) => *own.slab(lock) = self.give_file_to(blank),
            Err(error) => trouble::warn_of_shared_file(files.stem, error),
        }
    }

    /// What is only in memory stays pending, so the child inherits that as in LLVM's ordinary mode.
    fn start_from_inheritance(&self, lock: &Lock, store: &Store) {
        let outcome = store.begin_child(lock).and_then(|()| {
            match registry::own() {
                // The parent found no room, or another of its threads has packed the run at exit.
                Some(own) if own.in_memory(lock).is_some() => self.move_to_file(lock, own),
                Some(own) => {
                    let lease = store.lease()?;
                    let blank = own.clear(lock)?;
                    *own.slab(lock) = self.attach(blank, Ok(lease));
                }
                None => {}
            }
            Ok(())
        });
        if let Err(trouble) = outcome {
            store.warn(Loss::Child, trouble);
            // A reset in the child must not take back the parent's counts.
            registry::own().map(|own| own.with_file(lock, FileSlab::mark_as_written));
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
        current_directory: path::current_directory(directory).unwrap_or_default(),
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
