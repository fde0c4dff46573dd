//! Errors, warnings and panics, told in the host's own voice.

use std::panic::{self, AssertUnwindSafe};
use std::sync::{Mutex, Once, PoisonError};

use super::Module;
use super::shim::{self, text};

impl Module {
    /// Fails the compilation. Some hosts carry on first, so the module must stay valid.
    pub fn report_error(&self, message: &str) {
        self.diagnose(message, true);
    }

    pub fn report_warning(&self, message: &str) {
        self.diagnose(message, false);
    }

    /// This is the inline-assembly kind of diagnostic, the only one that fails every host cleanly.
    fn diagnose(&self, message: &str, is_error: bool) {
        let source = self.get_source_file_name().to_string_lossy();
        let message = format!("instrlower: {source}: {message}");
        // SAFETY: the module is live, and the text outlives the call.
        unsafe { shim::instrlower_diagnose(self.as_mut_ptr(), text(&message), is_error) }
    }
}

/// Ends the compilation at once. LLVM's own fatal errors would add a crash report.
pub fn stop(message: &str) -> ! {
    eprintln!("error: instrlower: {message}");
    shim::instrlower_remove_unfinished_outputs();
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
