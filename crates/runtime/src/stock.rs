//! The parts of LLVM's profile runtime and of the C library that are used. All of the former exist,
//! alike, in releases 16 to 22.

use core::ffi::{CStr, c_char, c_int, c_uint, c_void};

use crate::memory::PAGE;

unsafe extern "C" {
    #[link_name = "__llvm_profile_get_version"]
    pub safe fn version_word() -> u64;
    #[link_name = "__llvm_profile_register_write_file_atexit"]
    pub safe fn register_write_at_exit() -> c_int;
    #[link_name = "__llvm_profile_write_file"]
    pub safe fn write_file() -> c_int;
    #[link_name = "__llvm_profile_dump"]
    pub safe fn dump() -> c_int;
    #[link_name = "__llvm_profile_reset_counters"]
    pub safe fn reset_counters();
    #[link_name = "__llvm_profile_write_buffer"]
    pub fn write_buffer(buffer: *mut u8) -> c_int;

    safe fn __llvm_profile_initialize_file();
    safe fn __llvm_profile_get_filename() -> *mut c_char;
    fn __llvm_profile_set_filename(pattern: *const c_char);
    safe fn __llvm_profile_set_page_size(size: c_uint);
    safe fn __llvm_profile_enable_continuous_mode();
    safe fn __llvm_profile_is_continuous_mode_enabled() -> c_int;
    safe fn lprofProfileDumped() -> c_int;
    static __llvm_profile_filename: c_char;

    static environ: *const *const c_char;
    fn getenv(name: *const c_char) -> *const c_char;
    fn gethostname(name: *mut u8, len: usize) -> c_int;
    fn free(memory: *mut c_void);
}

/// Whether the stock runtime would write the counters if asked.
pub fn is_willing_to_write() -> bool {
    lprofProfileDumped() == 0 && !is_continuous()
}

pub fn is_continuous() -> bool {
    __llvm_profile_is_continuous_mode_enabled() != 0
}

/// `None` asks for the default pattern.
pub fn set_pattern(pattern: Option<&CStr>) {
    // SAFETY: the string is terminated, and the callee copies it.
    unsafe { __llvm_profile_set_filename(pattern.map_or(core::ptr::null(), CStr::as_ptr)) }
}

/// Makes the stock runtime behave as it does under `%c`, but with no file of its own. An empty
/// pattern names none, and one set by a call outranks the environment's.
pub fn stand_aside() {
    set_pattern(Some(c""));
    __llvm_profile_set_page_size(PAGE as c_uint);
    __llvm_profile_enable_continuous_mode();
}

/// Does what the stock constructor does, if the program exits before that has run.
pub fn choose_file_if_none() {
    let name = __llvm_profile_get_filename();
    // SAFETY: the name is terminated, and comes from `malloc` unless it is empty.
    unsafe {
        match *name {
            0 => __llvm_profile_initialize_file(),
            _ => free(name.cast()),
        }
    }
}

/// False in code that the dynamic loader runs before it initialises the C library.
pub fn has_environment() -> bool {
    // SAFETY: only the pointer is read.
    unsafe { !environ.is_null() }
}

/// An empty variable counts as unset.
pub fn environment(name: &CStr) -> Option<&'static [u8]> {
    // SAFETY: the name is terminated; so is the value, which glibc never frees.
    let value = unsafe {
        getenv(name.as_ptr())
            .as_ref()
            .map(|value| CStr::from_ptr(value))
    };
    value.map(CStr::to_bytes).filter(|value| !value.is_empty())
}

/// The pattern that the stock constructor would choose. Empty for its default.
pub fn initial_pattern() -> &'static [u8] {
    environment(c"LLVM_PROFILE_FILE").unwrap_or_else(|| {
        // SAFETY: the compiler, or else the stock runtime, defines this terminated string.
        unsafe { CStr::from_ptr(&raw const __llvm_profile_filename) }.to_bytes()
    })
}

pub fn host_name(buffer: &mut [u8; 65]) -> &[u8] {
    // SAFETY: the call writes only the buffer, which holds the longest name that Linux allows.
    unsafe { gethostname(buffer.as_mut_ptr(), buffer.len()) };
    CStr::from_bytes_until_nul(buffer).map_or(&[], CStr::to_bytes)
}
