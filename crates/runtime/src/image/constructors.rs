//! Running functions just before and after the last of the image's constructors.
//!
//! No priority comes after the default one, and among equals the link's order decides, in which this
//! archive precedes the stock runtime. So the first constructor swaps the last entry of the list for
//! one that calls it between our functions. glibc reads each entry only when its turn comes.

use core::ffi::{c_char, c_int};
use core::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use core::{mem, ptr};

use libc::{PT_DYNAMIC, PT_GNU_RELRO};

use super::elf;
use super::sections::IMAGE;
use crate::os::memory::{self, page_size};
use crate::os::{Errno, Result};

pub type Constructor = unsafe extern "C" fn(c_int, *const *const c_char, *const *const c_char);

static LAST: AtomicUsize = AtomicUsize::new(0);
static BEFORE: AtomicUsize = AtomicUsize::new(0);
static AFTER: AtomicUsize = AtomicUsize::new(0);

/// Only for the constructor `caller`. Returns false, and will call neither function, if the list has
/// nothing after `caller`. Fails if the list cannot be found or changed.
pub fn surround_last(caller: usize, before: fn(), after: fn()) -> Result<bool> {
    let entry = last_entry().ok_or(Errno::UNSUPPORTED)?;
    // SAFETY: the list is loaded, and nothing else writes it.
    let last = unsafe { entry.read() };
    if last == caller {
        return Ok(false);
    }
    LAST.store(last, Relaxed);
    BEFORE.store(before as usize, Relaxed);
    AFTER.store(after as usize, Relaxed);
    // SAFETY: the page is writable when this runs.
    let replace = || unsafe { entry.write(surrounded_last as Constructor as usize) };
    if is_read_only(entry.addr()) {
        // SAFETY: it was just found to be read-only.
        unsafe { memory::with_page_writable(entry.addr(), replace) }?;
    } else {
        replace();
    }
    Ok(true)
}

unsafe extern "C" fn surrounded_last(
    count: c_int,
    arguments: *const *const c_char,
    environment: *const *const c_char,
) {
    // SAFETY: `surround_last` stored functions of these types.
    unsafe {
        mem::transmute::<usize, fn()>(BEFORE.load(Relaxed))();
        mem::transmute::<usize, Constructor>(LAST.load(Relaxed))(count, arguments, environment);
        mem::transmute::<usize, fn()>(AFTER.load(Relaxed))();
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
