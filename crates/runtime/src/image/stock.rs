//! The parts of LLVM's profile runtime that are used. All exist, alike, in releases 16 to 22.

use core::ffi::{CStr, c_char, c_int, c_uint};
use core::ptr;

use instrlower_format::symbol;

use crate::os::glibc;
use crate::os::memory::page_size;

unsafe extern "C" {
    #[link_name = symbol!(stock get_version)]
    pub safe fn version_word() -> u64;
    #[link_name = symbol!(stock register_write_file_atexit)]
    pub safe fn register_write_at_exit() -> c_int;
    #[link_name = symbol!(stock write_file)]
    pub safe fn write_file() -> c_int;
    #[link_name = symbol!(stock dump)]
    pub safe fn dump() -> c_int;
    #[link_name = symbol!(stock reset_counters)]
    pub safe fn reset_counters();
    #[link_name = symbol!(stock write_buffer)]
    pub fn write_buffer(buffer: *mut u8) -> c_int;

    #[link_name = symbol!(stock initialize_file)]
    safe fn initialize_file();
    #[link_name = symbol!(stock get_filename)]
    safe fn get_filename() -> *mut c_char;
    #[link_name = symbol!(stock set_filename)]
    fn set_filename(pattern: *const c_char);
    #[link_name = symbol!(stock set_page_size)]
    safe fn set_page_size(size: c_uint);
    #[link_name = symbol!(stock enable_continuous_mode)]
    safe fn enable_continuous_mode();
    #[link_name = symbol!(stock is_continuous_mode_enabled)]
    safe fn is_continuous_mode_enabled() -> c_int;
    #[link_name = "lprofProfileDumped"]
    safe fn has_dumped() -> c_int;
    #[link_name = symbol!(file_name)]
    static COMPILED_PATTERN: c_char;
}

/// Whether the stock runtime would write the counters if asked.
pub fn is_willing_to_write() -> bool {
    has_dumped() == 0 && !is_continuous()
}

pub fn is_continuous() -> bool {
    is_continuous_mode_enabled() != 0
}

/// `None` asks for the default pattern.
pub fn set_pattern(pattern: Option<&CStr>) {
    // SAFETY: the string is terminated, and the callee copies it.
    unsafe { set_filename(pattern.map_or(ptr::null(), CStr::as_ptr)) }
}

/// Makes the stock runtime behave as it does under `%c`, but with no file of its own. An empty
/// pattern names none, and one set by a call outranks the environment's.
pub fn stand_aside() {
    set_pattern(Some(c""));
    set_page_size(page_size() as c_uint);
    enable_continuous_mode();
}

/// Does what the stock constructor does, if the program exits before that has run.
pub fn choose_file_if_none() {
    let name = get_filename();
    // SAFETY: the name is terminated, and comes from `malloc` unless it is empty.
    unsafe {
        match *name {
            0 => initialize_file(),
            _ => libc::free(name.cast()),
        }
    }
}

/// The pattern that the stock constructor would choose. Empty for its default.
pub fn initial_pattern() -> &'static [u8] {
    glibc::environment(c"LLVM_PROFILE_FILE").unwrap_or_else(|| {
        // SAFETY: the compiler, or else the stock runtime, defines this terminated string.
        unsafe { CStr::from_ptr(&raw const COMPILED_PATTERN) }.to_bytes()
    })
}
