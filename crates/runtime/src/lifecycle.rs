//! Start-up, `fork`, `exit` and `dlclose`.
//!
//! The stock runtime writes from an exit handler, and destructors can run after that. So the order
//! at the end, without a pool, is:
//!
//! 1. `before_stock_write` adds the slabs up;
//! 2. the stock runtime writes, and `after_stock_write` clears what it wrote;
//! 3. `finish`, after every destructor, appends or merges a second profile if any more was counted.

use core::ffi::{c_char, c_int, c_void};
use core::sync::atomic::Ordering::Relaxed;
use core::sync::atomic::{AtomicBool, AtomicU64};
use core::{mem, ptr};

use crate::biases::with_biases;
use crate::counts::Counts;
use crate::image::{self, IMAGE};
use crate::lock::{Lock, locked};
use crate::registry;
use crate::sys::SignalSet;
use crate::{api, claim, gather, pattern, pool, stock};

type Handler = extern "C" fn();

// These are what `atexit` and `pthread_atfork` call. Those two are in a static part of glibc, which
// a linker has already passed when this archive is named last.
unsafe extern "C" {
    static __dso_handle: *const c_void;
    fn __cxa_atexit(handler: Handler, argument: *const c_void, image: *const c_void) -> c_int;
    fn __register_atfork(
        before: Handler,
        parent: Handler,
        child: Handler,
        image: *const c_void,
    ) -> c_int;
    safe fn __errno_location() -> *mut c_int;
}

/// Whether this image's destructors, when they run, are running for `dlclose`. Slabs must be
/// unmapped then, and must not be at exit, when other threads may still be counting.
static UNLOADING: AtomicBool = AtomicBool::new(false);
/// Whether `exit` runs this image's exit handlers before its destructors. `dlclose` does the reverse.
static HANDLERS_PRECEDE_DESTRUCTORS: AtomicBool = AtomicBool::new(false);
static HANDLERS_HAVE_RUN: AtomicBool = AtomicBool::new(false);

/// # Safety
/// Only for glibc to call, as a constructor.
pub unsafe extern "C" fn start(_count: c_int, arguments: *const *const c_char) {
    keeping_errno(|| {
        // Claiming now gets a file before the program can drop privileges or use up descriptors.
        claim::claim_slab();
        let pattern = stock::initial_pattern();
        if locked(|_| pool::start(pattern)).is_some() || pattern::is_continuous(pattern) {
            api::go_continuous(pattern);
        }

        // Exit handlers run in reverse order.
        at_exit(after_stock_write);
        if pool::current().is_none() && IMAGE.writes_at_exit() {
            stock::register_write_at_exit();
        }
        if at_exit(before_stock_write) {
            // SAFETY: glibc passes the arguments that the process started with.
            HANDLERS_PRECEDE_DESTRUCTORS.store(unsafe { program_has_started(arguments) }, Relaxed);
        }
        // SAFETY: glibc forgets the handlers when this image is unloaded.
        unsafe {
            __register_atfork(
                before_fork,
                after_fork_in_parent,
                after_fork_in_child,
                __dso_handle,
            )
        };
    });
}

/// Whether `_start` has called into the C library, which then registers the running of destructors
/// as the first exit handler. Its return address lies just below the arguments. A wrong "no" only
/// keeps slabs mapped after `dlclose`.
///
/// # Safety
/// `arguments` must be null or the array on the initial stack.
unsafe fn program_has_started(arguments: *const *const c_char) -> bool {
    let entry = image::entry_point();
    let in_start = entry + 1..entry + 128;
    // SAFETY: the frames of the process's first function are there.
    let word_below = |distance| unsafe { arguments.cast::<usize>().sub(distance).read_volatile() };
    !arguments.is_null() && (2..8).map(word_below).any(|word| in_start.contains(&word))
}

fn at_exit(handler: Handler) -> bool {
    // SAFETY: glibc runs the handler before this image is unloaded.
    unsafe { __cxa_atexit(handler, ptr::null(), __dso_handle) == 0 }
}

fn keeping_errno(work: impl FnOnce()) {
    let errno = __errno_location();
    // SAFETY: the location is this thread's own.
    let before = unsafe { errno.read() };
    work();
    // SAFETY: as above.
    unsafe { errno.write(before) };
}

fn stock_writes_at_exit() -> bool {
    IMAGE.writes_at_exit() && stock::is_willing_to_write()
}

extern "C" fn before_stock_write() {
    HANDLERS_HAVE_RUN.store(true, Relaxed);
    if stock_writes_at_exit() {
        stock::choose_file_if_none();
        locked(gather::into_stock_counters);
    }
}

extern "C" fn after_stock_write() {
    if stock_writes_at_exit() {
        gather::reset_stock_counters();
    }
}

/// A destructor that runs before the one with which `dlclose` runs the image's exit handlers.
pub extern "C" fn before_exit_handlers() {
    let is_dlclose = HANDLERS_PRECEDE_DESTRUCTORS.load(Relaxed) && !HANDLERS_HAVE_RUN.load(Relaxed);
    UNLOADING.store(is_dlclose, Relaxed);
}

pub extern "C" fn after_destructors() {
    // The libraries' destructors are yet to run, and may call into the executable. A handler that is
    // registered now runs after them.
    // SAFETY: an executable is never unloaded.
    if IMAGE.is_executable() && unsafe { __cxa_atexit(finish, ptr::null(), ptr::null()) } == 0 {
        return;
    }
    keeping_errno(|| finish());
    if UNLOADING.load(Relaxed) {
        locked(|_| {
            with_biases(|biases| biases.counters.store(0, Relaxed));
            // SAFETY: this is the last of the image's code to run before it is unmapped.
            unsafe {
                registry::unmap_all_but(None);
                pool::unmap();
            }
        });
    }
}

extern "C" fn finish() {
    if let Some(pool) = pool::current() {
        return locked(|lock| gather::into_pool_at_exit(lock, pool));
    }
    locked(gather::into_stock_counters);
    if stock_writes_at_exit() && !Counts::stock().is_blank() {
        stock::write_file();
        gather::reset_stock_counters();
    }
}

/// Written and read with the lock held.
static BLOCKED_BEFORE_FORK: AtomicU64 = AtomicU64::new(0);

/// Signals stay blocked until the child has a file of its own.
extern "C" fn before_fork() {
    let blocked = SignalSet::block_all();
    let lock = Lock::take();
    BLOCKED_BEFORE_FORK.store(blocked.0, Relaxed);
    // The parent may go on to `_exit`, as a daemon's does.
    if let Some(pool) = pool::current()
        && registry::own_slab().is_some_and(|slab| slab.is_file())
    {
        gather::into_pool(&lock, pool);
    }
    mem::forget(lock);
}

extern "C" fn after_fork_in_parent() {
    let blocked = SignalSet(BLOCKED_BEFORE_FORK.load(Relaxed));
    drop(Lock::resume());
    blocked.restore();
}

extern "C" fn after_fork_in_child() {
    if let Some(pool) = pool::current() {
        // SAFETY: a new child has one thread.
        unsafe { pool.part_from_parent() };
    }
    registry::reassign_after_fork();
    after_fork_in_parent();
}
