//! Warnings and errors, on standard error.

use core::fmt;
use core::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::file::write_to_standard_error;
use super::memory::Mapping;
use super::text::Text;

/// Prints one line about `subject`, a path or pattern.
fn report(severity: &str, subject: &[u8], message: fmt::Arguments) {
    const MESSAGE_MAX: usize = 512;
    let mut on_stack = [0; MESSAGE_MAX];
    let mut mapped = Mapping::zeroed(subject.len() + MESSAGE_MAX);
    let mut line = Text::new(mapped.as_mut().map_or(&mut on_stack, Mapping::bytes));
    line.format(format_args!("instrlower: {severity}: "));
    if !subject.is_empty() {
        line.push(subject).push(b": ");
    }
    line.format(message).push(b"\n");
    write_to_standard_error(line.into_bytes());
}

/// A warning that is printed only the first time.
pub struct Warning(AtomicBool);

impl Warning {
    pub const fn new() -> Self {
        Self(AtomicBool::new(false))
    }

    pub fn give(&self, subject: &[u8], message: fmt::Arguments) {
        if !self.0.swap(true, Relaxed) {
            report("warning", subject, message);
        }
    }
}

pub fn die(message: fmt::Arguments) -> ! {
    report("error", b"", message);
    // SAFETY: it takes nothing.
    unsafe { libc::abort() }
}
