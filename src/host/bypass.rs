//! Notices that the takeover was bypassed, as in a compiler whose lowering has another name.
//!
//! A module that is already lowered when it arrives is no sign of that, and nor are intrinsics that
//! vanish with dead code or into a contextual profile. The sign is one pass that both removes the
//! counter intrinsics and adds counters.

use std::cell::Cell;

use crate::config::error::{Error, Result};
use crate::config::release::BUILT_IN_PASS;
use crate::llvm::{self, Module, ValueExt};
use crate::lower::{COUNTERS_PREFIX, scan};

#[derive(Default)]
pub struct BypassDetector {
    has_seen_a_pass: Cell<bool>,
    /// While the module has counter intrinsics: how many arrays of counters it had when last seen.
    arrays: Cell<Option<usize>>,
}

impl BypassDetector {
    pub fn before_pass(&self, module: &Module) {
        self.has_seen_a_pass.set(true);
        let is_unlowered = scan::has_counter_intrinsics(module);
        self.arrays
            .set(is_unlowered.then(|| counter_arrays(module)));
    }

    pub fn after_pass(&self, module: &Module, pass: &[u8]) -> Result<()> {
        let arrays_before = self.arrays.get();
        // A pass may run others, and then go on with work of its own.
        self.before_pass(module);
        let has_lowered = self.arrays.get().is_none()
            && arrays_before.is_some_and(|before| counter_arrays(module) > before);
        if has_lowered && pass != BUILT_IN_PASS.as_bytes() && !llvm::is_our_pass(pass) {
            return Err(Error::LoweredByAnotherPass(
                String::from_utf8_lossy(pass).into_owned(),
            ));
        }
        Ok(())
    }

    /// For one of our module passes to call. A host that reports its passes has reported that one.
    pub fn check_passes_are_reported(&self, module: &Module) -> Result<()> {
        if !self.has_seen_a_pass.get() && counter_arrays(module) > 0 {
            return Err(Error::PassesNotReported);
        }
        Ok(())
    }
}

fn counter_arrays(module: &Module) -> usize {
    let variables = module.variables();
    variables
        .filter(|variable| variable.name_starts_with(COUNTERS_PREFIX))
        .count()
}
