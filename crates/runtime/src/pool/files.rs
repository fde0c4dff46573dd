//! Finds a pool file that nobody is using, or makes one.
//!
//! The files are `STEM-0.profraw`, `STEM-1.profraw` and so on. To lease one: open, lock, check, map,
//! close. The mapping holds the lock, so closing every descriptor does not free it, and any kind of
//! death or an `exec` does. A new file gets its name only once it is complete and locked.

use core::ffi::CStr;
use core::sync::atomic::{AtomicBool, Ordering::Relaxed};

use crate::counts::WindowLayout;
use crate::image::RawProfile;
use crate::os::file::{self, File, Status};
use crate::os::memory::{LockHolder, Mapping, page_size};
use crate::os::text::{PATH_MAX, Text};
use crate::os::{Errno, Result, thread};
use crate::slab::Lease;

/// More than a process can map, with Linux's default limit.
const SLOTS: usize = 1 << 16;

/// The slots whose files this process has, and so need not try.
static HELD: [AtomicBool; SLOTS] = [const { AtomicBool::new(false) }; SLOTS];

pub fn forget_held_slots() {
    for slot in HELD.iter().filter(|slot| slot.load(Relaxed)) {
        slot.store(false, Relaxed);
    }
}

pub struct Files {
    pub stem: &'static [u8],
    pub profile: RawProfile,
    pub size: usize,
}

impl Files {
    pub fn lease(&self) -> Result<Lease> {
        let _occupied = File::occupy_standard_descriptors();
        let mut scratch = Mapping::zeroed(2 * PATH_MAX)?;
        let (path, other_path) = scratch.bytes().split_at_mut(PATH_MAX);
        let (mut path, mut other_path) = (Text::new(path), Text::new(other_path));

        for slot in (0..SLOTS).filter(|&slot| !HELD[slot].load(Relaxed)) {
            let name = self.name(slot, &mut path)?;
            let found = match Status::of(name) {
                Ok(status) if status.is_file_of_size(self.size) => self.reuse(name)?,
                Ok(_) => None,
                Err(Errno::NO_ENTRY) => return self.create(slot, &mut path, &mut other_path),
                Err(error) => return Err(error),
            };
            if let Some(lease) = found {
                HELD[slot].store(true, Relaxed);
                return Ok(lease);
            }
        }
        Err(Errno::TOO_MANY_FILES)
    }

    fn name<'a>(&self, slot: usize, path: &'a mut Text) -> Result<&'a CStr> {
        path.clear()
            .push(self.stem)
            .format(format_args!("-{slot}.profraw"))
            .as_c_str()
    }

    /// `None` if the file is in use, or is not ours to use.
    fn reuse(&self, name: &CStr) -> Result<Option<Lease>> {
        let file = match File::open(name) {
            Err(Errno::TOO_MANY_FILES) => return Err(Errno::TOO_MANY_FILES),
            Err(_) => return Ok(None),
            Ok(file) => file,
        };
        let status = file.status()?;
        if !status.is_file_of_size(self.size) {
            return Ok(None);
        }
        let Some(lease) = self.lock_and_map(&file)? else {
            return Ok(None);
        };
        if !self
            .profile
            .matches(&Mapping::shared(&file, 0, self.size)?.bytes()[..self.size])
        {
            return Ok(None);
        }
        if status.is_sparse() {
            file.allocate(self.size)?;
        }
        Ok(Some(lease))
    }

    /// `None` if somebody else has the lock.
    fn lock_and_map(&self, file: &File) -> Result<Option<Lease>> {
        let mut lock_holder = None;
        if file.is_on_overlay()? {
            // There a mapping holds the underlying file instead, and the lock would go with the
            // descriptor. A byte of /dev/zero, which every process can lock and map, stands in.
            let status = file.status()?;
            let stand_in = File::open(c"/dev/zero")?;
            if !stand_in.try_lock((status.inode ^ status.device << 40) as i64 & i64::MAX)? {
                return Ok(None);
            }
            lock_holder = Some(LockHolder::new(&stand_in)?);
        } else if !file.try_lock(0)? {
            return Ok(None);
        }
        let first_page = self.profile.counters_offset() / page_size() * page_size();
        let window = Mapping::shared(file, first_page, WindowLayout::of_image().len())?;
        Ok(Some(Lease {
            window,
            lock_holder,
        }))
    }

    fn create(&self, slot: usize, path: &mut Text, source: &mut Text) -> Result<Lease> {
        let directory = self.make_directory(path)?;
        if let Ok(file) = File::create_unnamed(directory) {
            let lease = self.fill(&file)?;
            let link = format_args!("/proc/thread-self/fd/{}", file.descriptor());
            let source = source.clear().format(link).as_c_str()?;
            if self
                .publish(slot, path, |name| file::link(source, name))
                .is_ok()
            {
                return Ok(lease);
            }
        }

        // Some file systems have no unnamed files, and some sandboxes no /proc.
        let (file, source) = self.create_temporary(source)?;
        let lease = self.fill(&file).and_then(|lease| {
            let rename_or_link = |name: &CStr| {
                file::rename(source, name)
                    .or_else(|_| file::link(source, name).inspect(|()| file::remove(source)))
            };
            self.publish(slot, path, rename_or_link).map(|()| lease)
        });
        lease.inspect_err(|_| file::remove(source))
    }

    /// Its name does not end in `.profraw`.
    fn create_temporary<'a>(&self, path: &'a mut Text) -> Result<(File, &'a CStr)> {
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

    fn make_directory<'a>(&self, path: &'a mut Text) -> Result<&'a CStr> {
        let mut failure = Ok(());
        path.clear().push(b".");
        for end in (0..self.stem.len()).filter(|&index| self.stem[index] == b'/') {
            match file::make_directory(path.clear().push(&self.stem[..=end]).as_c_str()?) {
                Ok(()) | Err(Errno::EXISTS) => failure = Ok(()),
                Err(error) => failure = failure.and(Err(error)),
            }
        }
        // A sandbox may refuse even to say that a directory exists.
        let directory = path.as_c_str()?;
        failure.or_else(|error| Status::of(directory).map(drop).map_err(|_| error))?;
        Ok(directory)
    }

    fn fill(&self, file: &File) -> Result<Lease> {
        file.allocate(self.size)?;
        let mut contents = Mapping::zeroed(self.size)?;
        let contents = &mut contents.bytes()[..self.size];
        self.profile.write(contents);
        file.write_all(contents)?;
        self.lock_and_map(file)?.ok_or(Errno::WOULD_BLOCK)
    }

    /// Gives a finished file the first free name. Others may have taken some meanwhile.
    fn publish(
        &self,
        first: usize,
        path: &mut Text,
        give: impl Fn(&CStr) -> Result<()>,
    ) -> Result<()> {
        for (slot, held) in HELD.iter().enumerate().skip(first) {
            match give(self.name(slot, path)?) {
                Err(Errno::EXISTS) => {}
                outcome => return outcome.map(|()| held.store(true, Relaxed)),
            }
        }
        Err(Errno::TOO_MANY_FILES)
    }
}
