//! A stack for the runtime's own use. A thread may first count on a small one, a fiber's or a signal
//! handler's.

use core::cell::UnsafeCell;
use core::ops::Range;
use core::sync::atomic::AtomicBool;
use core::sync::atomic::Ordering::{Acquire, Release};

use super::memory::Mapping;
use super::thread;
use crate::arch;

/// The runtime needs a tenth of it. The rest is for the dynamic loader and for signal handlers.
const SIZE: usize = 64 << 10;

/// It costs no system call, and is there when no memory can be mapped.
#[repr(align(64))]
struct Reserve(UnsafeCell<[u8; SIZE]>);

// SAFETY: only the thread that set `RESERVE_IS_TAKEN` uses it.
unsafe impl Sync for Reserve {}

static RESERVE: Reserve = Reserve(UnsafeCell::new([0; SIZE]));
static RESERVE_IS_TAKEN: AtomicBool = AtomicBool::new(false);

/// Signals must be blocked: the kernel would not know that the thread is still in a handler, and
/// would start another at the top of the same signal stack.
pub fn call_on_own_stack(function: extern "C" fn()) {
    loop {
        if !RESERVE_IS_TAKEN.swap(true, Acquire) {
            let start = RESERVE.0.get().expose_provenance();
            // SAFETY: this thread has just taken the reserve.
            unsafe { call_on(start..start + SIZE, function) };
            return RESERVE_IS_TAKEN.store(false, Release);
        }
        if let Ok(stack) = Mapping::zeroed(SIZE) {
            // SAFETY: the mapping is new.
            return unsafe { call_on(stack.view().addresses(), function) };
        }
        thread::pause_briefly();
    }
}

/// The thread that had the reserve does not exist in a forked child.
pub fn free_reserve_after_fork() {
    RESERVE_IS_TAKEN.store(false, Release);
}

/// # Safety
/// The stack must be writable, aligned to 64 bytes, and in nobody else's use.
unsafe fn call_on(stack: Range<usize>, function: extern "C" fn()) {
    // Valgrind would take a nearby stack for a huge frame, and all memory in between for undefined.
    const STACK_REGISTER: usize = 0x1501;
    const STACK_DEREGISTER: usize = 0x1502;
    let id = arch::valgrind_request(&[STACK_REGISTER, stack.start, stack.end, 0, 0, 0]);
    // SAFETY: the caller answers for the stack.
    unsafe { arch::call_on_stack(stack.end, function) };
    arch::valgrind_request(&[STACK_DEREGISTER, id, 0, 0, 0, 0]);
}
