//! A lock on a file that a mapping holds. So closing descriptors does not free it, a forked child shares
//! it, and any kind of death or an `exec` lets go of it.

use super::file::File;
use super::memory::LockHolder;
use super::syscall::{Errno, Result};

/// What came of trying to lock a file.
pub enum Locking {
    /// Without a holder, any mapping of the file holds the lock.
    Locked(Option<LockHolder>),
    Busy,
    Impossible(Errno),
}

pub fn lock(file: &File) -> Result<Locking> {
    let try_lock = || -> Result<Locking> {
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
        if !stand_in.try_lock(file.status()?.number() as i64 & i64::MAX)? {
            return Ok(Locking::Busy);
        }
        Ok(Locking::Locked(Some(LockHolder::new(&stand_in)?)))
    };
    match try_lock() {
        Err(error @ (Errno::TOO_MANY_FILES | Errno::NO_MEMORY)) => Err(error),
        outcome => Ok(outcome.unwrap_or_else(Locking::Impossible)),
    }
}
