//! Failures that end the compilation, with one message.

use std::panic::{self, AssertUnwindSafe};
use std::sync::{Mutex, Once, PoisonError};

// In `shim.cpp`. It is declared here because the other declarations depend on this module.
unsafe extern "C" {
    safe fn instrlower_remove_unfinished_outputs();
}

/// Ends the compilation at once. LLVM's own fatal errors would add a crash report.
pub fn stop(message: &str) -> ! {
    eprintln!("error: instrlower: {message}");
    instrlower_remove_unfinished_outputs();
    // SAFETY: it only ends the process, without destructors that the host's threads could trip on.
    unsafe { libc::_exit(1) }
}

/// Runs `work`. A panic may leave the module half-changed, so it ends the compilation.
pub fn stop_on_panic<T>(work: impl FnOnce() -> T) -> T {
    static LAST_PANIC: Mutex<String> = Mutex::new(String::new());
    static HOOK: Once = Once::new();
    let last_panic = || LAST_PANIC.lock().unwrap_or_else(PoisonError::into_inner);
    // The library has its own copy of `std`, so a Rust host's hook is not affected.
    HOOK.call_once(|| {
        panic::set_hook(Box::new(move |info| {
            *last_panic() = info.to_string().replace('\n', " ");
        }));
    });
    panic::catch_unwind(AssertUnwindSafe(work))
        .unwrap_or_else(|_| stop(&format!("internal error: {}", last_panic())))
}
