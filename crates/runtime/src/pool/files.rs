//! Finds a pool file that nobody is using, or makes one.
//!
//! The files are `STEM-0.profraw`, `STEM-1.profraw` and so on. To lease one: open, lock, check, map,
//! close. The mapping holds the lock, so closing every descriptor does not free it, and any kind of
//! death or an `exec` does. A new file gets its name only once it is complete and locked.

use core::ffi::CStr;
use core::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::slots::{Found, Probe, SLOTS, Slots};
use super::trouble::{self, Trouble};
use crate::counts::WindowLayout;
use crate::image::{RawProfile, stock};
use crate::os::file::{self, File, Status, origin};
use crate::os::map_budget::Permit;
use crate::os::memory::{LockHolder, Mapping, page_size};
use crate::os::text::{PATH_MAX, Text};
use crate::os::{self, Errno, thread};
use crate::slab::Lease;

type Result<T> = core::result::Result<T, Trouble>;

pub struct Files {
    pub stem: &'static [u8],
    pub profile: RawProfile,
    size: usize,
    /// What `origin` was at first.
    first_origin: Option<(u64, u64)>,
    /// The `number` of the directory in which the first file was leased, or 0.
    directory: AtomicU64,
    slots: Slots,
}

/// A file's identity in one word.
fn number(status: Status) -> u64 {
    let (device, inode) = status.identity;
    inode ^ device << 40
}

/// What came of trying to lock a file.
enum Locking {
    /// Without a holder, any mapping of the file holds the lock.
    Locked(Option<LockHolder>),
    Busy,
    Impossible(Errno),
}

fn lock(file: &File) -> os::Result<Locking> {
    let try_lock = || -> os::Result<Locking> {
        if !file.is_on_overlay()? {
            return Ok(if file.try_lock(0)? {
                Locking::Locked(None)
            } else {
                Locking::Busy
            });
        }
        // There a mapping holds the underlying file instead, and the lock would go with the
        // descriptor. A byte of /dev/zero, which every process can lock and map, stands in.
        let stand_in = File::open(c"/dev/zero")?;
        if !stand_in.try_lock(number(file.status()?) as i64 & i64::MAX)? {
            return Ok(Locking::Busy);
        }
        Ok(Locking::Locked(Some(LockHolder::new(&stand_in)?)))
    };
    match try_lock() {
        Err(error @ (Errno::TOO_MANY_FILES | Errno::NO_MEMORY)) => Err(error),
        outcome => Ok(outcome.unwrap_or_else(Locking::Impossible)),
    }
}

impl Files {
    /// `size` is that of the profile's identity.
    pub fn new(stem: &'static [u8], profile: RawProfile, size: usize) -> Self {
        Self {
            stem,
            profile,
            size,
            first_origin: origin(stem).ok(),
            directory: AtomicU64::new(0),
            slots: Slots::default(),
        }
    }

    pub fn lease(&self) -> Result<Lease> {
        // This spares a process that has spent its budget the search.
        Permit::new(2).ok_or(Trouble::TooManyMappings)?;
        if Some(origin(self.stem)?) != self.first_origin {
            return Err(Trouble::Moved);
        }
        let _occupied = File::occupy_standard_descriptors();
        let mut scratch = Mapping::zeroed(2 * PATH_MAX)?;
        let (path, other_path) = scratch.bytes().split_at_mut(PATH_MAX);
        let (mut path, mut other_path) = (Text::new(path), Text::new(other_path));

        // A mount may hide the directory, and files made under it would vanish with the process.
        let first_directory = self.directory.load(Relaxed);
        if first_directory != 0 && self.find_directory(&mut path)? != Some(first_directory) {
            return Err(Trouble::Replaced);
        }
        let lease = match self
            .slots
            .find(thread::id(), |slot| self.probe(slot, &mut path))?
        {
            Found::Leased(lease) => lease,
            Found::Absent(slot) => self.create(slot, &mut path, &mut other_path)?,
        };
        self.slots.note_held(lease.slot);
        if first_directory == 0
            && let Ok(Some(directory)) = self.find_directory(&mut path)
        {
            self.directory.store(directory, Relaxed);
        }
        Ok(lease)
    }

    /// The `number` of the directory that the stem now leads to, if any.
    fn find_directory(&self, path: &mut Text) -> os::Result<Option<u64>> {
        let last_slash = self.stem.iter().rposition(|&byte| byte == b'/');
        let directory = &self.stem[..last_slash.map_or(0, |index| index + 1)];
        match Status::of(path.clear().push(directory).push(b".").as_c_str()?) {
            Err(Errno::NO_ENTRY) => Ok(None),
            status => Ok(Some(number(status?))),
        }
    }

    /// The caller must still hold its lease.
    pub fn remove(&self, slot: usize) {
        if let Ok(mut scratch) = Mapping::zeroed(PATH_MAX)
            && let Ok(name) = self.name(slot, &mut Text::new(scratch.bytes()))
        {
            file::remove(name);
        }
    }

    fn name<'a>(&self, slot: usize, path: &'a mut Text) -> os::Result<&'a CStr> {
        path.clear()
            .push(self.stem)
            .format(format_args!("-{slot}.profraw"))
            .as_c_str()
    }

    fn probe(&self, slot: usize, path: &mut Text) -> Result<Probe<Lease>> {
        let name = self.name(slot, path)?;
        match Status::of(name) {
            Err(Errno::NO_ENTRY) => return Ok(Probe::Absent),
            status if !status?.is_file_of_size(self.size) => return Ok(Probe::Busy),
            _ => {}
        }
        let file = match File::open(name) {
            Err(error @ Errno::TOO_MANY_FILES) => return Err(error.into()),
            Err(_) => return Ok(Probe::Busy),
            Ok(file) => file,
        };
        let Locking::Locked(lock_holder) = lock(&file)? else {
            return Ok(Probe::Busy);
        };
        // Its last holder may have removed it meanwhile.
        let status = file.status()?;
        if !status.is_file_of_size(self.size)
            || !(self.profile).matches(&Mapping::shared(&file, 0, self.size)?.bytes()[..self.size])
        {
            return Ok(Probe::Busy);
        }
        if status.is_sparse() {
            file.allocate(self.size)?;
        }
        Ok(Probe::Leased(self.map(&file, slot, lock_holder)?))
    }

    fn map(&self, file: &File, slot: usize, lock_holder: Option<LockHolder>) -> Result<Lease> {
        let mappings = 1 + usize::from(lock_holder.is_some());
        let first_page = self.profile.counters_offset() / page_size() * page_size();
        Ok(Lease {
            slot,
            permit: Permit::new(mappings).ok_or(Trouble::TooManyMappings)?,
            window: Mapping::shared(file, first_page, WindowLayout::of_image().len())?,
            lock_holder,
        })
    }

    fn create(&self, slot: usize, path: &mut Text, source: &mut Text) -> Result<Lease> {
        let directory = self.make_directory(path)?;
        if let Ok(file) = File::create_unnamed(directory) {
            let lease = self.fill(&file, slot)?;
            let link = format_args!("/proc/thread-self/fd/{}", file.descriptor());
            let source = source.clear().format(link).as_c_str()?;
            if let Ok(lease) = self.publish(lease, path, |name| file::link(source, name)) {
                return Ok(lease);
            }
        }

        // Some file systems have no unnamed files, and some sandboxes no /proc.
        let (file, source) = self.create_temporary(source)?;
        let rename_or_link = |name: &CStr| {
            file::rename(source, name)
                .or_else(|_| file::link(source, name).inspect(|()| file::remove(source)))
        };
        let lease = self
            .fill(&file, slot)
            .and_then(|lease| self.publish(lease, path, rename_or_link));
        lease.inspect_err(|_| file::remove(source))
    }

    /// Its name does not end in `.profraw`.
    fn create_temporary<'a>(&self, path: &'a mut Text) -> os::Result<(File, &'a CStr)> {
        let mut number = thread::id();
        loop {
            path.clear()
                .push(self.stem)
                .format(format_args!("-{number}.tmp"));
            match File::create_new(path.as_c_str()?) {
                Err(Errno::EXISTS) => number += 1,
                file => return Ok((file?, path.as_c_str()?)),
            }
        }
    }

    fn make_directory<'a>(&self, path: &'a mut Text) -> os::Result<&'a CStr> {
        let mut failure = Ok(());
        path.clear().push(b".");
        for end in (0..self.stem.len()).filter(|&index| self.stem[index] == b'/') {
            let directory = path.clear().push(&self.stem[..=end]).as_c_str()?;
            match file::make_directory(directory, stock::directory_mode()) {
                Ok(()) | Err(Errno::EXISTS) => failure = Ok(()),
                Err(error) => failure = failure.and(Err(error)),
            }
        }
        // A sandbox may refuse even to say that a directory exists.
        let directory = path.as_c_str()?;
        failure.or_else(|error| Status::of(directory).map(drop).map_err(|_| error))?;
        Ok(directory)
    }

    /// Writes a new file and leases it, for `slot` or the next that is free.
    fn fill(&self, file: &File, slot: usize) -> Result<Lease> {
        file.allocate(self.size)?;
        let mut contents = Mapping::zeroed(self.size)?;
        let contents = &mut contents.bytes()[..self.size];
        self.profile.write(contents);
        file.write_all(contents)?;
        let error = match lock(file)? {
            Locking::Locked(lock_holder) => return self.map(file, slot, lock_holder),
            Locking::Busy => Errno::WOULD_BLOCK,
            Locking::Impossible(error) => error,
        };
        // Another process may have working locks, so the file must be where no search looks.
        trouble::warn_of_no_locks(self.stem, error);
        self.map(file, SLOTS * (1 + thread::id() as usize), None)
    }

    /// Gives a finished file the first free name. Others may have taken some meanwhile.
    fn publish(
        &self,
        mut lease: Lease,
        path: &mut Text,
        give: impl Fn(&CStr) -> os::Result<()>,
    ) -> Result<Lease> {
        for slot in (lease.slot..).take(1 << 16) {
            lease.slot = slot;
            match give(self.name(slot, path)?) {
                Err(Errno::EXISTS) => {}
                outcome => return Ok(outcome.map(|()| lease)?),
            }
        }
        Err(Errno::EXISTS.into())
    }
}
