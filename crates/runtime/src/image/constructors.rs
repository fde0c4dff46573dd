//! Running a function after all of the image's constructors.
//!
//! No priority comes after the default one, and among equals the link's order decides, in which this
//! archive precedes the stock runtime. So the first constructor swaps the last entry of the list for
//! one that calls it and then our function. glibc reads each entry only when its turn comes.

use core::ffi::{c_char, c_int};
use core::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use core::{mem, ptr};

use libc::{PT_DYNAMIC, PT_GNU_RELRO};

use super::elf;
use super::sections::IMAGE;
use crate::os::memory::{self, page_size};

pub type Constructor = unsafe extern "C" fn(c_int, *const *const c_char, *const *const c_char);

static LAST: AtomicUsize = AtomicUsize::new(0);
static FOLLOWER: AtomicUsize = AtomicUsize::new(0);

/// Only for the constructor `caller`. Returns false if `follower` will not be called: the list cannot
/// be found or changed, or has nothing after `caller`.
pub fn follow_last(caller: usize, follower: fn()) -> bool {
    let Some(entry) = last_entry() else {
        return false;
    };
    // SAFETY: the list is loaded, and nothing else writes it.
    let last = unsafe { entry.read() };
    if last == caller {
        return false;
    }
    LAST.store(last, Relaxed);
    FOLLOWER.store(follower as usize, Relaxed);
    // SAFETY: the page is writable when this runs.
    let replace = || unsafe { entry.write(last_and_follower as Constructor as usize) };
    if is_read_only(entry.addr()) {
        // SAFETY: it was just found to be read-only.
        return unsafe { memory::with_page_writable(entry.addr(), replace) }.is_ok();
    }
    replace();
    true
}

unsafe extern "C" fn last_and_follower(
    count: c_int,
    arguments: *const *const c_char,
    environment: *const *const c_char,
) {
    // SAFETY: `follow_last` stored functions of these types.
    unsafe {
        mem::transmute::<usize, Constructor>(LAST.load(Relaxed))(count, arguments, environment);
        mem::transmute::<usize, fn()>(FOLLOWER.load(Relaxed))();
    }
}

fn last_entry() -> Option<*mut usize> {
    const DT_INIT_ARRAY: u64 = 25;
    const DT_INIT_ARRAYSZ: u64 = 27;
    let end = match IMAGE.constructors_end {
        0 => elf::loaded_address(dynamic_value(DT_INIT_ARRAY)? + dynamic_value(DT_INIT_ARRAYSZ)?)?,
        end => end,
    };
    Some(ptr::with_exposed_provenance_mut(end - size_of::<usize>()))
}

fn dynamic_value(wanted: u64) -> Option<u64> {
    let dynamic = elf::addresses(elf::segments(PT_DYNAMIC).next()?);
    // SAFETY: the segment is pairs of a tag and a value, which the loader has finished with.
    let pairs = unsafe { dynamic.contents::<[u64; 2]>() };
    let [_, value] = pairs.iter().find(|&&[tag, _]| tag == wanted)?;
    Some(*value)
}

/// After relocating an image, the loader protects this segment, with both ends rounded down to pages.
fn is_read_only(address: usize) -> bool {
    elf::segments(PT_GNU_RELRO).any(|segment| {
        let start = elf::addresses(segment).start;
        let end = start + segment.p_memsz as usize;
        (start / page_size()..end / page_size()).contains(&(address / page_size()))
    })
}
