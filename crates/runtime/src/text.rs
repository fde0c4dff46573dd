//! Paths and messages, built in buffers that the caller provides.

use core::ffi::CStr;
use core::fmt::{self, Write};
use core::sync::atomic::{AtomicBool, Ordering::Relaxed};

use crate::memory::Mapping;
use crate::sys::{self, Errno, Result};

/// The longest path that Linux accepts, with its terminator.
pub const PATH_MAX: usize = 4096;

/// Keeps what fits, and remembers whether everything did.
pub struct Text<'a> {
    buffer: &'a mut [u8],
    len: usize,
    cut_short: bool,
}

impl<'a> Text<'a> {
    pub fn new(buffer: &'a mut [u8]) -> Self {
        Self {
            buffer,
            len: 0,
            cut_short: false,
        }
    }

    pub fn push(&mut self, bytes: &[u8]) -> &mut Self {
        let kept = bytes.len().min(self.buffer.len() - 1 - self.len);
        self.buffer[self.len..][..kept].copy_from_slice(&bytes[..kept]);
        self.len += kept;
        self.cut_short |= kept < bytes.len();
        self
    }

    pub fn format(&mut self, arguments: fmt::Arguments) -> &mut Self {
        let _ = self.write_fmt(arguments);
        self
    }

    pub fn clear(&mut self) -> &mut Self {
        (self.len, self.cut_short) = (0, false);
        self
    }

    pub fn into_bytes(self) -> &'a [u8] {
        &self.buffer[..self.len]
    }

    pub fn as_path(&mut self) -> Result<&CStr> {
        self.buffer[self.len] = 0;
        let path = CStr::from_bytes_until_nul(self.buffer).ok();
        path.filter(|_| !self.cut_short).ok_or(Errno::NAME_TOO_LONG)
    }
}

impl Write for Text<'_> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.push(text.as_bytes());
        Ok(())
    }
}

/// Prints one line about `subject`, a path or pattern.
fn report(severity: &str, subject: &[u8], message: fmt::Arguments) {
    const MESSAGE_MAX: usize = 256;
    let mut on_stack = [0; MESSAGE_MAX];
    let mut mapped = Mapping::zeroed(subject.len() + MESSAGE_MAX);
    let mut line = Text::new(mapped.as_mut().map_or(&mut on_stack, Mapping::bytes));
    line.format(format_args!("instrlower: {severity}: "));
    if !subject.is_empty() {
        line.push(subject).push(b": ");
    }
    line.format(message).push(b"\n");
    sys::write_to_standard_error(line.into_bytes());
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
    unsafe extern "C" {
        safe fn abort() -> !;
    }
    report("error", b"", message);
    abort()
}
