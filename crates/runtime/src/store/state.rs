//! One image's run in a store, from start-up to exit.

use core::cell::Cell;
use core::mem;
use core::ops::Range;
use core::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::build::{self, Build};
use super::directory::Directory;
use super::pack::pack;
use super::process::Process;
use super::run::{self, NoRoom, Run};
use crate::image::RawProfile;
use crate::os::buffer::Buffer;
use crate::os::file::File;
use crate::os::file_lock::{Locking, lock};
use crate::os::memory::LockHolder;
use crate::os::report::Warning;
use crate::os::{self, Errno, glibc};
use crate::slab::{Entry, Lease, Lock, Slab, biases, registry};

const DEFAULT_RESERVE: usize = 4096;
const DEFAULT_RESERVE_SIZE: usize = 4 << 30;

pub struct Store {
    profile: RawProfile,
    build: Build,
    run: Run,
    /// What new windows are marked with.
    process_number: AtomicU64,
    /// `None` after exit, and in a child that found no room. Used only with the lock.
    process: Cell<Option<Process>>,
    /// A lock on the file that all of the run's processes share. While it is held, one of them may
    /// still count. Used only with the runtime's own lock.
    presence: Cell<Option<LockHolder>>,
}

impl Store {
    /// `directory` is absolute, and ends in a slash.
    pub fn open(directory: &'static [u8], profile: RawProfile) -> os::Result<Self> {
        let directory = Directory(directory);
        let build = build::describe(&profile, directory)?;
        let run = Run::create(directory, build.hash, reserve_size())?;
        let process = Process::begin(&run, 0, Buffer::default()).map_err(|cause| match cause {
            NoRoom::System(error) => error,
            _ => Errno::NO_SPACE,
        })?;
        Ok(Self {
            profile,
            build,
            process_number: AtomicU64::new(0),
            process: Cell::new(Some(process)),
            presence: Cell::new(run.reopen().ok().and_then(|file| hold_lock(&file))),
            run,
        })
    }

    pub fn directory(&self) -> &'static [u8] {
        self.run.directory.0
    }

    pub fn addresses(&self) -> Range<usize> {
        self.run.header().addresses()
    }

    /// True only the first time, in all of the run's processes.
    pub fn may_warn(&self) -> bool {
        self.run.may_warn()
    }

    /// Needs no lock.
    pub fn lease(&self) -> Result<Lease, NoRoom> {
        match self.run.add_window(self.process_number.load(Relaxed)) {
            // Code that runs after the image's last destructor gets a run of its own, with no reserve.
            Err(NoRoom::Closed) => {
                let run = Run::create(self.run.directory, self.build.hash, 0)?;
                Process::begin(&run, 0, Buffer::default())?.mark_as_exited();
                run.add_window(0)
            }
            outcome => outcome,
        }
    }

    fn with_process<T>(&self, _: &Lock, work: impl FnOnce(&mut Process) -> T) -> Option<T> {
        let mut process = self.process.take()?;
        let result = work(&mut process);
        self.process.set(Some(process));
        Some(result)
    }

    pub fn save_values(&self, lock: &Lock) -> Result<(), NoRoom> {
        if !self.build.has_value_sites {
            return Ok(());
        }
        let save = |process: &mut Process| process.save_values(&self.run, &self.profile);
        self.with_process(lock, save).unwrap_or(Ok(()))
    }

    pub fn mark_as_written(&self, lock: &Lock) {
        self.with_process(lock, Process::mark_as_written);
    }

    pub fn reset(&self, lock: &Lock) {
        self.with_process(lock, Process::reset);
    }

    /// The child cannot copy its parent's window itself, since the parent goes on counting there.
    pub fn before_fork(&self, lock: &Lock) {
        self.run.expect_child();
        if let Some(own) = registry::own()
            && let Slab::File(slab) = &mut *own.slab(lock)
        {
            let bequest = self.with_process(lock, |process| process.bequest(slab.window()));
            slab.bequest = bequest.unwrap_or_default();
        }
    }

    /// Begins a process of the run, in a forked child.
    pub fn begin_child(&self, lock: &Lock) -> Result<(), NoRoom> {
        let mut inheritance = Buffer::default();
        if let Some(own) = registry::own()
            && let Slab::File(slab) = &mut *own.slab(lock)
        {
            inheritance = mem::take(&mut slab.bequest);
        }
        self.process.set(None);
        match Process::begin(&self.run, self.run.number_child(), inheritance) {
            Ok(process) => {
                self.process_number.store(process.number, Relaxed);
                self.process.set(Some(process));
                Ok(())
            }
            Err(NoRoom::Closed) => Ok(()),
            Err(error) => Err(error),
        }
    }

    /// Notes that the process has ended normally. If it is the run's last, shrinks the file.
    ///
    /// Unless `is_last_code`, more may run in the image. Only the calling thread can be made to claim a
    /// slab again for that, so the file is not packed while another is alive.
    pub fn finish(&self, lock: &Lock, is_last_code: bool) {
        if self.with_process(lock, |process| process.is_the_caller()) != Some(true) {
            return;
        }
        self.process.take().inspect(Process::mark_as_exited);
        let have_all_exited = self.run.note_exit();
        let presence = self.presence.take();
        let Ok(file) = self.run.reopen() else {
            return;
        };
        if !is_alone(&file, presence).unwrap_or(have_all_exited) || !self.run.close(&file) {
            return;
        }
        let is_done = |entry: &Entry| entry.is_installed() || entry.is_abandoned();
        if is_last_code || registry::entries().all(is_done) {
            // Threads that are still running stop counting, so that each is read at one moment.
            registry::release_all(lock);
            // If this fails, the old file stays.
            let _ = pack(&self.run, &file);
            biases::clear();
        }
    }

    /// Lets go of the file after `dlclose`.
    pub fn release(&self) {
        self.run.release();
    }
}

fn hold_lock(file: &File) -> Option<LockHolder> {
    match lock(file) {
        Ok(Locking::Locked(holder)) => holder.or_else(|| LockHolder::new(file).ok()),
        _ => None,
    }
}

/// Whether no other process of the run is alive, however they have ended. `None` if locks do not work.
fn is_alone(file: &File, presence: Option<LockHolder>) -> Option<bool> {
    let is_free = || match lock(file) {
        Ok(Locking::Locked(_)) => Some(true),
        Ok(Locking::Busy) => Some(false),
        _ => None,
    };
    // A lock that is free while this process holds it proves nothing.
    if presence.is_none() || is_free()? {
        return None;
    }
    drop(presence);
    is_free()
}

fn reserve_size() -> usize {
    static WARNING: Warning = Warning::new();
    const NAME: &core::ffi::CStr = c"INSTRLOWER_STORE_RESERVE";
    let default = (DEFAULT_RESERVE * run::room_for_one()).min(DEFAULT_RESERVE_SIZE);
    let Some(text) = glibc::environment(NAME) else {
        return default;
    };
    let number = str::from_utf8(text.trim_ascii()).ok();
    match number.and_then(|number| number.parse::<u32>().ok()) {
        // The first thread needs room too.
        Some(more) => (more as usize + 1)
            .saturating_mul(run::room_for_one())
            .min(1 << 44),
        None => {
            let message = format_args!("it is ignored, since it is not a number of threads");
            WARNING.give(NAME.to_bytes(), message);
            default
        }
    }
}
