//! Gives a library's slabs back after `dlclose`.
//!
//! Its destructors cannot be sure whether they run for `dlclose` or for `exit`, when other threads
//! may still be counting. So they guess, and do only what is harmless either way: they give back
//! memory and files, but leave the addresses mapped. The next library to be loaded unmaps those, once
//! the loader no longer lists the old one.

use core::sync::atomic::{AtomicBool, Ordering::Relaxed};

use crate::image::elf;
use crate::os::{glibc, leftovers};
use crate::pool::{self, Pool};
use crate::slab::{biases, locked, registry};

/// Whether the destructors would be running for `dlclose` if they started now.
static MAY_BE_UNLOADED: AtomicBool = AtomicBool::new(false);
static IS_UNLOADING: AtomicBool = AtomicBool::new(false);

/// Must precede the calling thread's first use of the biases.
pub fn start() {
    let image = elf::program_headers().as_ptr();
    let is_from_dlopen = !elf::is_executable()
        && glibc::find_loaded(image).is_some_and(|loaded| !loaded.has_thread_locals);
    if is_from_dlopen {
        leftovers::unmap_those_of_unloaded_images(image);
        MAY_BE_UNLOADED.store(glibc::at_exit(exit_handler), Relaxed);
    }
}

/// Whether `dlclose` could unload this image. Only for its constructor, after `start`.
pub fn is_possible() -> bool {
    MAY_BE_UNLOADED.load(Relaxed)
}

/// `exit` runs a library's exit handlers before its destructors, and `dlclose` does the reverse.
/// The exception, which makes the guess wrong, is a library that was loaded before the executable
/// started, by another library's constructor.
extern "C" fn exit_handler() {
    MAY_BE_UNLOADED.store(false, Relaxed);
}

/// A destructor that precedes the one with which `dlclose` runs the library's exit handlers.
pub extern "C" fn before_exit_handlers() {
    IS_UNLOADING.store(MAY_BE_UNLOADED.load(Relaxed), Relaxed);
}

/// Whether the destructors seem to be running for `dlclose`.
pub fn is_under_way() -> bool {
    IS_UNLOADING.load(Relaxed)
}

/// Follows the library's last destructor for `dlclose`, and the saving of its counts.
pub fn finish() {
    locked(|lock| {
        registry::release_all(lock);
        pool::store().inspect(|store| store.release());
        biases::clear();
    });
    let addresses =
        || registry::addresses().chain(pool::current().into_iter().flat_map(Pool::addresses));
    // SAFETY: only this image's code uses the slabs and the pool.
    unsafe { leftovers::leave(elf::program_headers().as_ptr(), addresses) };
}
