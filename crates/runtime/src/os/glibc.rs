//! What only the C library can do. A program may replace most of its functions with its own, which
//! may count, so a thread needs a slab before it calls anything here but [`auxiliary_value`].

use core::ffi::{CStr, c_char, c_int, c_ulong, c_void};
use core::ptr;

use libc::{Elf64_Phdr, dl_phdr_info};

use super::signals::without_fatal_signals;
use super::syscall::{Errno, Result};

pub type Handler = extern "C" fn();

// `atexit` and `pthread_atfork` are in a static part of glibc, which a linker has already passed
// when this archive is named last. These are what they call.
unsafe extern "C" {
    static __dso_handle: *const c_void;
    fn __cxa_atexit(handler: Handler, argument: *const c_void, image: *const c_void) -> c_int;
    fn __register_atfork(
        before: Option<Handler>,
        parent: Option<Handler>,
        child: Handler,
        image: *const c_void,
    ) -> c_int;
}

unsafe extern "C" {
    static environ: *const *const c_char;
    safe fn __getauxval(key: c_ulong) -> usize;
    fn _IO_list_lock();
    fn _IO_list_unlock();
    fn bindtextdomain(domain: *const c_char, directory: *const c_char) -> *const c_char;
}

/// Has `exit`, or the `dlclose` of this image, run `handler`. The latest handler runs first.
pub fn at_exit(handler: Handler) -> bool {
    // SAFETY: glibc runs the handler before this image is unloaded.
    unsafe { __cxa_atexit(handler, ptr::null(), __dso_handle) == 0 }
}

/// Has `exit` run `handler`, even if this image's own handlers have run already.
///
/// # Safety
/// This image must never be unloaded.
pub unsafe fn at_process_exit(handler: Handler) -> bool {
    // SAFETY: the caller answers for the handler's staying mapped.
    unsafe { __cxa_atexit(handler, ptr::null(), ptr::null()) == 0 }
}

pub fn at_fork(before: Option<Handler>, in_child: Handler) {
    // SAFETY: glibc forgets the handlers when this image is unloaded.
    unsafe { __register_atfork(before, None, in_child, __dso_handle) };
}

/// Like `at_fork`, but for the rest of the process's life.
///
/// # Safety
/// The handlers must stay mapped that long.
pub unsafe fn at_every_fork(before: Handler, in_child: Handler) -> bool {
    // SAFETY: the caller answers for the handlers.
    unsafe { __register_atfork(Some(before), None, in_child, ptr::null()) == 0 }
}

/// Keeps other threads from forking meanwhile, by the lock on the list of streams. `fork` takes that
/// only once all of its handlers have run, and frees it in the child. `fopen` and `exit` take it too.
pub fn delaying_forks<T>(work: impl FnOnce() -> T) -> T {
    // SAFETY: the lock is recursive.
    unsafe { _IO_list_lock() };
    let result = work();
    // SAFETY: this thread has the lock.
    unsafe { _IO_list_unlock() };
    result
}

pub fn keeping_errno<T>(work: impl FnOnce() -> T) -> T {
    // SAFETY: the location is this thread's own.
    let before = unsafe { *libc::__errno_location() };
    let result = work();
    // SAFETY: as above.
    unsafe { *libc::__errno_location() = before };
    result
}

/// Runs a function that writes to a stream and tells whether it could, but may overlook a failure to
/// flush. A limit on the file's size gives an error, and no signal.
pub fn checking_writes(write: impl FnOnce() -> bool) -> Result<()> {
    let checked = || {
        // SAFETY: the location is this thread's own.
        unsafe { *libc::__errno_location() = 0 };
        let has_written = write();
        // SAFETY: as above.
        let error = Errno(unsafe { *libc::__errno_location() }.cast_unsigned());
        match has_written && !error.may_cut_short() {
            true => Ok(0),
            false => Err(error),
        }
    };
    keeping_errno(|| without_fatal_signals(checked)).map(drop)
}

/// An entry of the vector that the kernel gives a new process.
pub fn auxiliary_value(key: c_ulong) -> usize {
    __getauxval(key)
}

/// False in code that the dynamic loader runs before it initialises the C library.
pub fn has_environment() -> bool {
    // SAFETY: only the pointer is read.
    unsafe { !environ.is_null() }
}

/// An empty variable counts as unset.
pub fn environment(name: &CStr) -> Option<&'static [u8]> {
    // SAFETY: the name is terminated; so is the value, which glibc never frees.
    let value = unsafe { string(libc::getenv(name.as_ptr())) };
    value.map(CStr::to_bytes).filter(|value| !value.is_empty())
}

/// `None` removes the variable.
pub fn set_environment(name: &CStr, value: Option<&CStr>) {
    // SAFETY: the strings are terminated, and glibc copies them.
    unsafe {
        match value {
            Some(value) => libc::setenv(name.as_ptr(), value.as_ptr(), 1),
            None => libc::unsetenv(name.as_ptr()),
        };
    }
}

/// # Safety
/// The pointer must be null, or lead to a terminated string that lives for `'a`.
pub unsafe fn string<'a>(pointer: *const c_char) -> Option<&'a CStr> {
    // SAFETY: the caller answers for it.
    (!pointer.is_null()).then(|| unsafe { CStr::from_ptr(pointer) })
}

pub fn host_name(buffer: &mut [u8; 65]) -> &[u8] {
    // SAFETY: the call writes only the buffer, which holds the longest name that Linux allows.
    unsafe { libc::gethostname(buffer.as_mut_ptr().cast(), buffer.len()) };
    CStr::from_bytes_until_nul(buffer).map_or(&[], CStr::to_bytes)
}

/// What the loader says of an image.
#[derive(Clone, Copy)]
pub struct Loaded {
    /// Whether the calling thread has its copy of the image's thread-locals. For an image that
    /// `dlopen` loaded, that is only once it has used one.
    pub has_thread_locals: bool,
    /// The path that it was loaded by, for as long as it is loaded. An executable's is empty.
    pub name: *const c_char,
}

/// Looks for the image whose program headers are at this address.
pub fn find_loaded(program_headers: *const Elf64_Phdr) -> Option<Loaded> {
    let mut found = None;
    any_loaded(&mut |image| {
        found = (image.dlpi_phdr == program_headers).then_some(Loaded {
            has_thread_locals: !image.dlpi_tls_data.is_null(),
            name: image.dlpi_name,
        });
        found.is_some()
    });
    found
}

/// Visits the process's images until the answer is true. None is unmapped meanwhile.
pub fn any_loaded(mut visit: &mut dyn FnMut(&dl_phdr_info) -> bool) {
    type Visit<'a> = &'a mut dyn FnMut(&dl_phdr_info) -> bool;
    unsafe extern "C" fn call(image: *mut dl_phdr_info, _: usize, visit: *mut c_void) -> c_int {
        // SAFETY: glibc passes its description of an image, and the argument from below.
        unsafe { (*visit.cast::<Visit>())(&*image).into() }
    }
    // SAFETY: `call` is given the type that it expects.
    unsafe { libc::dl_iterate_phdr(Some(call), (&raw mut visit).cast()) };
}

/// Reads a note that any image of this process has left with [`leave_note`].
pub fn read_note<T>(name: &CStr, read: impl FnOnce(&CStr) -> T) -> Option<T> {
    // SAFETY: the name is terminated; so is the answer, which lives until the note is replaced.
    unsafe { string(bindtextdomain(name.as_ptr(), ptr::null())) }.map(read)
}

/// Stores a string that outlives this image. Apart from the environment, which the program and its
/// children would see, glibc's only table of named values is the one of message catalogues.
pub fn leave_note(name: &CStr, note: &CStr) {
    // SAFETY: both strings are terminated, and glibc copies them.
    unsafe { bindtextdomain(name.as_ptr(), note.as_ptr()) };
}
