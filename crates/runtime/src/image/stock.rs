//! The parts of LLVM's profile runtime that are used. All exist, alike, in releases 16 to 22.

use core::ffi::{CStr, c_char, c_int, c_uint};
use core::ptr;
use core::sync::atomic::{AtomicBool, Ordering::Relaxed};

use instrlower_format::symbol;

use crate::os::glibc;
use crate::os::memory::page_size;

unsafe extern "C" {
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
    pub safe fn initialize_file();
    #[link_name = symbol!(stock set_file_object)]
    pub fn set_file_object(file: *mut libc::FILE, merges: c_int) -> c_int;
    #[link_name = symbol!(stock get_dir_mode)]
    pub safe fn directory_mode() -> c_uint;

    #[link_name = symbol!(stock get_version)]
    safe fn get_version() -> u64;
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

// Flags that link this runtime also reach links that lack the stock one.
macro_rules! weak {
    ($($function:ident),*) => {
        core::arch::global_asm!($(concat!(".weak ", symbol!(stock $function))),*);
    };
}
weak!(
    get_version,
    register_write_file_atexit,
    write_file,
    dump,
    reset_counters,
    write_buffer,
    initialize_file,
    set_file_object,
    get_dir_mode,
    set_filename,
    set_page_size,
    enable_continuous_mode,
    is_continuous_mode_enabled,
    filename
);
core::arch::global_asm!(".weak lprofProfileDumped");

/// Without the stock runtime there is no profile, and only `version_word` may be called. Its member
/// that names files needs all the others that are used.
pub fn is_linked() -> bool {
    super::IMAGE.stock_get_filename != 0
}

/// Threads get slabs even where there is no profile.
pub fn version_word() -> u64 {
    if is_linked() { get_version() } else { 0 }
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

/// While this is set, the stock runtime does not create or empty the file that it is given. It sets
/// the variable itself when it is given its first.
const HAS_CREATED_FILE: &CStr = c"__LLVM_PROFILE_RT_INIT_ONCE";
static VARIABLE_IS_OURS: AtomicBool = AtomicBool::new(false);

/// Sets the pattern, which then outranks the environment's. Notes whether that sets `HAS_CREATED_FILE`,
/// for `forget_pattern` to unset it again.
pub fn set_provisional_pattern(pattern: Option<&CStr>) {
    VARIABLE_IS_OURS.fetch_or(glibc::environment(HAS_CREATED_FILE).is_none(), Relaxed);
    set_pattern(pattern);
}

/// Sets the pattern, which has no `%c`, and turns continuous mode on, so that the stock runtime writes
/// nothing. Sets `HAS_CREATED_FILE` first, so that it creates no file either.
pub fn feign_continuous_mode(pattern: Option<&CStr>) {
    if glibc::environment(HAS_CREATED_FILE).is_none() {
        glibc::set_environment(HAS_CREATED_FILE, Some(HAS_CREATED_FILE));
        VARIABLE_IS_OURS.store(true, Relaxed);
    }
    set_pattern(pattern);
    set_page_size(page_size() as c_uint);
    enable_continuous_mode();
}

/// Turns continuous mode off, empties the pattern, and unsets `HAS_CREATED_FILE` if we caused it to be
/// set. The stock runtime then takes the next pattern as its first.
pub fn forget_pattern() {
    // Without a page size, continuous mode is off. Before LLVM 18 there is no other way.
    set_page_size(0);
    if VARIABLE_IS_OURS.swap(false, Relaxed) {
        glibc::set_environment(HAS_CREATED_FILE, None);
    }
    // It would ignore a pattern that equals the last.
    set_pattern(Some(c""));
}

/// Calls `work` with the name of the file that a write would go to, which is empty if there is none.
pub fn with_file_name<T>(work: impl FnOnce(&CStr) -> T) -> T {
    let pointer = get_filename();
    // SAFETY: the name is terminated.
    let name = unsafe { CStr::from_ptr(pointer) };
    let result = work(name);
    if !name.is_empty() {
        // SAFETY: such a name comes from `malloc`.
        unsafe { libc::free(pointer.cast()) };
    }
    result
}

/// Does what the stock constructor does, if the program exits before that has run.
pub fn choose_file_if_none() {
    if with_file_name(CStr::is_empty) {
        initialize_file();
    }
}

/// The pattern that the stock constructor would choose. Empty for its default.
pub fn initial_pattern() -> &'static [u8] {
    glibc::environment(c"LLVM_PROFILE_FILE").unwrap_or_else(|| {
        // SAFETY: the compiler, or else the stock runtime, defines this terminated string.
        unsafe { CStr::from_ptr(&raw const COMPILED_PATTERN) }.to_bytes()
    })
}
