//! What the plugin calls in place of the stock runtime's functions of the same names.

use core::ffi::{CStr, c_char, c_int};
use core::ptr;

use instrlower_format::raw::WORD;

use super::{claim, gather};
use crate::counts::{Counts, WindowLayout};
use crate::image::stock;
use crate::os::glibc;
use crate::os::memory::Mapping;
use crate::os::text::Text;
use crate::pool::{self, pattern};
use crate::slab::{locked, registry};

pub extern "C" fn write_file() -> c_int {
    save_or(stock::write_file)
}

pub extern "C" fn dump() -> c_int {
    save_or(stock::dump)
}

/// The lock is not held while the stock runtime writes: that allocates, and a thread that is
/// forking may hold the allocator's lock while it waits for ours.
fn save_or(stock_write: extern "C" fn() -> c_int) -> c_int {
    match pool::current() {
        Some(pool) if locked(|lock| gather::into_pool(lock, pool)) => 0,
        Some(_) => -1,
        None => {
            locked(gather::into_stock_counters);
            stock_write()
        }
    }
}

pub extern "C" fn reset_counters() {
    locked(gather::reset);
}

/// # Safety
/// The buffer must have the size that `__llvm_profile_get_size_for_buffer` gives.
pub unsafe extern "C" fn write_buffer(buffer: *mut u8) -> c_int {
    let Some(pool) = pool::current() else {
        locked(gather::into_stock_counters);
        // SAFETY: the caller answers for the buffer.
        return unsafe { stock::write_buffer(buffer) };
    };
    let Ok(total) = locked(|lock| gather::process_total(lock, pool)) else {
        return -1;
    };
    let Counts { counters, bitmap } = WindowLayout::of_image().counts(total.view());
    // SAFETY: the buffer holds a whole profile, whose header says where its counters are.
    unsafe {
        if stock::write_buffer(buffer) != 0 {
            return -1;
        }
        let word = |index| buffer.cast::<u64>().add(index).read_unaligned();
        let mut place = buffer.add(pool.profile().counters_offset_in(word));
        for section in [counters, bitmap] {
            ptr::copy_nonoverlapping(section.bytes().as_ptr().cast(), place, section.len());
            place = place.wrapping_add(section.len().next_multiple_of(WORD));
        }
    }
    0
}

/// # Safety
/// The pattern must be null or a terminated string.
pub unsafe extern "C" fn set_filename(pattern: *const c_char) {
    // SAFETY: the caller answers for the string.
    let pattern = unsafe { glibc::string(pattern) };
    match pattern.map(CStr::to_bytes) {
        // Like the stock runtime, keep the first pattern with %c.
        _ if stock::is_continuous() => {}
        Some(pattern) if pattern::is_continuous(pattern) => go_continuous(pattern),
        _ => stock::set_pattern(pattern),
    }
}

/// Moves to a pool if there can be one. The stock runtime never sees `%c`: it would map a file that
/// no thread counts in.
pub fn go_continuous(pattern: &[u8]) {
    claim::claim_slab();
    let has_pool = locked(|lock| {
        let Some(pool) = pool::start(pattern) else {
            return false;
        };
        let in_memory = || registry::entries().filter(|entry| entry.in_memory(lock).is_some());
        // At start-up there is nothing to save, and looking would cost a pass over the counters.
        if in_memory().next().is_some() {
            gather::into_pool(lock, pool);
            if in_memory().any(|entry| !entry.is_installed() && !entry.is_abandoned()) {
                pool.warn_of_counts_in_memory(format_args!(
                    "threads were counting before %c was set"
                ));
            }
        }
        true
    });
    if has_pool {
        return stock::stand_aside();
    }
    match Mapping::zeroed(pattern.len() + 1) {
        Ok(mut buffer) => {
            let mut ordinary = Text::new(buffer.bytes());
            pattern::write_without_continuous(pattern, &mut ordinary);
            stock::set_pattern(ordinary.as_c_str().ok());
        }
        Err(_) => stock::set_pattern(None),
    }
}
