//! One image's run in a store, from start-up to exit.

use core::cell::Cell;
use core::mem;
use core::ops::Range;
use core::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use instrlower_format::store::switch::Names;

use super::build::{self, Build};
use super::directory::Directory;
use super::pack::pack;
use super::process::Process;
use super::run::{self, Run};
use crate::image::RawProfile;
use crate::os::buffer::Buffer;
use crate::os::file::File;
use crate::os::file_lock::{Locking, lock};
use crate::os::memory::LockHolder;
use crate::os::report::Warning;
use crate::os::{self, Errno, glibc};
use crate::slab::{Entry, IN_MEMORY, Lease, Lock, Slab, Trouble, biases, registry};

const DEFAULT_RESERVE: usize = 4096;
const DEFAULT_RESERVE_SIZE: usize = 4 << 30;

/// What a warning is about. A run gives one of each kind.
#[derive(Clone, Copy)]
pub enum Loss {
    Thread,
    Child,
    Values,
    File,
    Test,
}

pub struct Store {
    profile: RawProfile,
    build: Build,
    run: Run,
    /// What new windows are marked with.
    process_number: AtomicU64,
    is_exiting: AtomicBool,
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
        let process = Process::first(&run).map_err(|cause| match cause {
            Trouble::System(error) => error,
            _ => Errno::NO_SPACE,
        })?;
        Ok(Self {
            profile,
            build,
            process_number: AtomicU64::new(0),
            is_exiting: AtomicBool::new(false),
            process: Cell::new(Some(process)),
            presence: Cell::new(run.reopen().ok().and_then(|file| hold_lock(&file))),
            run,
        })
    }

    pub fn addresses(&self) -> Range<usize> {
        self.run.header().addresses()
    }

    pub fn warn(&self, loss: Loss, trouble: Trouble) {
        let consequence = match loss {
            Loss::Thread => IN_MEMORY,
            Loss::Child => "a child counts in its parent's place, and both may lose counts",
            Loss::Values => "value profiles are lost",
            Loss::File => "this run may be missing from reports",
            Loss::Test => "later counts belong to no test",
        };
        if self.run.may_warn(loss as u8) {
            let message = format_args!("{trouble}; {consequence}; {}", trouble.cure());
            Warning::new().give(self.run.directory.0, message);
        }
    }

    /// Needs no lock.
    pub fn lease(&self) -> Result<Lease, Trouble> {
        match self.run.add_window(self.process_number.load(Relaxed)) {
            // Code that runs after the image's last destructor gets a run of its own, with no reserve.
            Err(Trouble::Closed) => {
                let run = Run::create(self.run.directory, self.build.hash, 0)?;
                Process::first(&run)?.mark_as_exited();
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

    /// Tells whether there was room for the value profiles, or they need none.
    fn save_values(&self, lock: &Lock) -> bool {
        let save = |process: &mut Process| process.save_values(&self.run, &self.profile);
        let outcome = (self.build.has_value_sites).then(|| self.with_process(lock, save));
        let warn = |trouble| self.warn(Loss::Values, trouble);
        (outcome.flatten()).is_none_or(|outcome| outcome.map_err(warn).is_ok())
    }

    /// The store's part in a write. Tells whether there was room.
    pub fn write(&self, lock: &Lock) -> bool {
        let had_room = self.save_values(lock);
        self.with_process(lock, Process::mark_as_written);
        had_room
    }

    /// For the moment at exit when LLVM would write its profile, and again after the destructors.
    pub fn begin_exit(&self, lock: &Lock) {
        self.is_exiting.store(true, Relaxed);
        self.save_values(lock);
    }

    pub fn is_exiting(&self) -> bool {
        self.is_exiting.load(Relaxed)
    }

    pub fn reset(&self, lock: &Lock) {
        self.with_process(lock, Process::reset);
    }

    pub fn must_switch(&self, lock: &Lock, test: &[u8]) -> bool {
        self.with_process(lock, |process| process.must_switch(test)) == Some(true)
    }

    /// Gives what is in the windows to the test that ends.
    pub fn switch(&self, lock: &Lock, next: Names) {
        let outcome = self.with_process(lock, |process| process.switch(lock, &self.run, next));
        if let Some(Err(trouble)) = outcome {
            self.warn(Loss::Test, trouble);
        }
    }

    /// The child cannot copy its parent's window itself, since the parent goes on counting there.
    pub fn before_fork(&self, lock: &Lock) {
        self.run.expect_child();
        if let Some(own) = registry::own()
            && let Slab::File(slab) = &mut *own.slab(lock)
        {
            let inheritance = self.with_process(lock, |process| process.inheritance_from(slab));
            slab.inheritance = inheritance.unwrap_or_default();
        }
    }

    /// Begins a process of the run, in a forked child.
    pub fn begin_child(&self, lock: &Lock) -> Result<(), Trouble> {
        let mut inheritance = Buffer::default();
        if let Some(own) = registry::own()
            && let Slab::File(slab) = &mut *own.slab(lock)
        {
            inheritance = mem::take(&mut slab.inheritance);
        }
        self.is_exiting.store(false, Relaxed);
        let parent = self.process.take();
        // A parent that has finished may have let go of the lock, and then nothing shows that the child
        // is alive. It stays expected, so that the file is never closed under it.
        if parent.is_some() {
            self.run.note_arrival();
        }
        match Process::child(&self.run, parent, inheritance) {
            Ok(process) => {
                self.process_number.store(process.identity.number, Relaxed);
                self.process.set(Some(process));
                Ok(())
            }
            Err(Trouble::Closed) => Ok(()),
            Err(error) => Err(error),
        }
    }

    /// Notes that the process has ended normally. If it is the run's last, shrinks the file.
    ///
    /// Unless `is_last_code`, more may run in the image. Only the calling thread can be made to claim a
    /// slab again for that, so the file is not packed while another is alive.
    pub fn finish(&self, lock: &Lock, is_last_code: bool) {
        match self.with_process(lock, |process| process.is_the_caller()) {
            Some(true) => self.process.take().inspect(Process::mark_as_exited),
            Some(false) => return self.warn(Loss::Child, Trouble::NoForkHandlers),
            None => return,
        };
        let Some(file) = self.close_if_last() else {
            return;
        };
        let is_done = |entry: &Entry| entry.is_installed() || entry.is_abandoned();
        if is_last_code || registry::entries().all(is_done) {
            // Threads that are still running stop counting, so that each is read at one moment.
            registry::release_all(lock);
            // If this fails, the old file stays.
            let _ = pack(&self.run, &file);
            biases::clear();
        }
    }

    /// Leaves the run. If no other process can count in it, closes it and returns its file.
    fn close_if_last(&self) -> Option<File> {
        let have_all_exited = self.run.note_exit();
        // The child that another thread is forking must get the lock too.
        if self.run.expects_child() {
            return None;
        }
        let presence = self.presence.take();
        let file = self.run.reopen();
        if matches!(file, Err(Trouble::Replaced)) {
            self.warn(Loss::File, Trouble::Replaced);
        }
        let file = file.ok()?;
        let is_last = is_alone(&file, presence).unwrap_or(have_all_exited);
        (is_last && !self.run.expects_child() && self.run.close(&file)).then_some(file)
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
