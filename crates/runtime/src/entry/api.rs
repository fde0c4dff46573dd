//! What the plugin calls in place of the stock runtime's functions of the same names.

use core::ffi::{c_char, c_int};
use core::ptr;

use instrlower_format::raw::WORD;

use super::{destination, exit, gather, second_profile};
use crate::counts::{Counts, WindowLayout};
use crate::image::{IMAGE, stock};
use crate::os::glibc;
use crate::pool;
use crate::slab::locked;

/// A program that refers to a function weakly finds ours even where the stock one is missing.
macro_rules! without_stock_return {
    ($($result:expr)?) => {
        if !stock::is_linked() {
            return $($result)?;
        }
    };
}

pub extern "C" fn initialize() {
    without_stock_return!();
    initialize_file();
    if !stock::is_continuous() {
        register_write_file_atexit();
    }
}

pub extern "C" fn initialize_file() {
    without_stock_return!();
    destination::follow_environment();
    destination::settle();
}

pub extern "C" fn register_write_file_atexit() -> c_int {
    without_stock_return!(-1);
    exit::register_write()
}

/// # Safety
/// The pattern must be null or a terminated string.
pub unsafe extern "C" fn set_filename(pattern: *const c_char) {
    without_stock_return!();
    // SAFETY: the caller answers for the string.
    destination::set_pattern(unsafe { glibc::string(pattern) });
}

/// # Safety
/// The file must be what the stock function takes.
pub unsafe extern "C" fn set_file_object(file: *mut libc::FILE, merges: c_int) -> c_int {
    without_stock_return!(-1);
    // SAFETY: the caller answers for the file.
    destination::set_file_object(!file.is_null(), || unsafe {
        stock::set_file_object(file, merges)
    })
}

fn update_stock_counters() {
    second_profile::before_gather();
    gather::locked_against_forks(gather::into_stock_counters);
}

/// The caller is about to read the counters.
pub extern "C" fn begin_counters() -> usize {
    without_stock_return!(IMAGE.counters.start);
    update_stock_counters();
    IMAGE.counters.start
}

pub extern "C" fn begin_bitmap() -> usize {
    without_stock_return!(IMAGE.bitmap.start);
    update_stock_counters();
    IMAGE.bitmap.start
}

pub extern "C" fn write_file() -> c_int {
    without_stock_return!(-1);
    save_or(stock::write_file)
}

pub extern "C" fn dump() -> c_int {
    without_stock_return!(-1);
    save_or(stock::dump)
}

/// The lock is not held while the stock runtime writes: that allocates, and a thread that is
/// forking may hold the allocator's lock while it waits for ours.
fn save_or(stock_write: extern "C" fn() -> c_int) -> c_int {
    match pool::current() {
        Some(pool) if locked(|lock| gather::write_to_pool(lock, pool)) => 0,
        Some(_) => -1,
        None => {
            update_stock_counters();
            let status = stock_write();
            second_profile::after_write();
            status
        }
    }
}

pub extern "C" fn reset_counters() {
    without_stock_return!();
    gather::locked_against_forks(gather::reset);
    second_profile::after_reset();
}

/// # Safety
/// The buffer must have the size that `__llvm_profile_get_size_for_buffer` gives.
pub unsafe extern "C" fn write_buffer(buffer: *mut u8) -> c_int {
    without_stock_return!(-1);
    let Some(pool) = pool::current() else {
        update_stock_counters();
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
