//! Finds a pool file that nobody is using, or makes one.
//!
//! The files are `STEM-0.profraw`, `STEM-1.profraw` and so on. To lease one: open, lock, check, map,
//! close. The mapping holds the lock, so closing every descriptor does not free it, and any kind of
//! death or an `exec` does. A new file gets its name only once it is complete and locked.

use core::ffi::CStr;
use core::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::slots::{Found, Probe, SLOTS, Slots};
use super::trouble;
use crate::counts::WindowLayout;
use crate::image::{RawProfile, stock};
use crate::os::file::{File, Status};
use crate::os::file_lock::{Locking, lock};
use crate::os::map_budget::Permit;
use crate::os::memory::{LockHolder, Mapping, page_size};
use crate::os::path::{self, origin};
use crate::os::text::{PATH_MAX, Text};
use crate::os::{self, Errno, thread};
use crate::slab::{Lease, Trouble};

type Result<T> = core::result::Result<T, Trouble>;

pub struct Files {
    pub stem: &'static [u8],
    profile: RawProfile,
    size: usize,
    /// What `origin` was at first.
    first_origin: Option<(u64, u64)>,
    /// The `number` of the directory in which the first file was leased, or 0.
    directory: AtomicU64,
    slots: Slots,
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
            status => Ok(Some(status?.number())),
        }
    }

    /// The caller must still hold its lease.
    pub fn remove(&self, slot: usize) {
        if let Ok(mut scratch) = Mapping::zeroed(PATH_MAX)
            && let Ok(name) = self.name(slot, &mut Text::new(scratch.bytes()))
        {
            path::remove(name);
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
            is_zeroed: false,
        })
    }

    fn create(&self, slot: usize, path: &mut Text, source: &mut Text) -> Result<Lease> {
        let directory = path::make_directories(self.stem, stock::directory_mode(), path)?;
        if let Ok(file) = File::create_unnamed(directory) {
            let lease = self.fill(&file, slot)?;
            let link = format_args!("/proc/thread-self/fd/{}", file.descriptor());
            let source = source.clear().format(link).as_c_str()?;
            if let Ok(lease) = self.publish(lease, path, |name| path::link(source, name)) {
                return Ok(lease);
            }
        }

        // Some file systems have no unnamed files, and some sandboxes no /proc.
        let (file, source) = self.create_temporary(source)?;
        let rename_or_link = |name: &CStr| {
            path::rename(source, name)
                .or_else(|_| path::link(source, name).inspect(|()| path::remove(source)))
        };
        let lease = self
            .fill(&file, slot)
            .and_then(|lease| self.publish(lease, path, rename_or_link));
        lease.inspect_err(|_| path::remove(source))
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
