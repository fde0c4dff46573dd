//! Paths and messages, built in buffers that the caller provides.

use core::ffi::CStr;
use core::fmt::{self, Write};

use super::memory::Mapping;
use super::syscall::{Errno, Result};

/// The longest path that Linux accepts, with its terminator.
pub const PATH_MAX: usize = linux_raw_sys::general::PATH_MAX as usize;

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

    /// Lets `write` add what it finds, of which it gives the length. Tells whether it found anything.
    pub fn fill(&mut self, write: impl FnOnce(&mut [u8]) -> Option<usize>) -> bool {
        let end = self.buffer.len() - 1;
        let len = write(&mut self.buffer[self.len..end]);
        self.len += len.unwrap_or(0);
        len.is_some()
    }

    pub fn clear(&mut self) -> &mut Self {
        (self.len, self.cut_short) = (0, false);
        self
    }

    pub fn into_bytes(self) -> &'a [u8] {
        &self.buffer[..self.len]
    }

    pub fn as_c_str(&mut self) -> Result<&CStr> {
        self.buffer[self.len] = 0;
        let path = CStr::from_bytes_until_nul(self.buffer).ok();
        path.filter(|_| !self.cut_short).ok_or(Errno::NAME_TOO_LONG)
    }
}

/// Lends `work` room for a path of `len` bytes. A long one would not fit on a small stack.
pub fn with_room<T>(len: usize, work: impl FnOnce(&mut Text) -> Result<T>) -> Result<T> {
    let (mut short, mut long) = ([0; 256], None);
    let buffer = match len < short.len() {
        true => &mut short,
        false => long.insert(Mapping::zeroed(PATH_MAX)?).bytes(),
    };
    work(&mut Text::new(buffer))
}

impl Write for Text<'_> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.push(text.as_bytes());
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_that_does_not_fit_is_no_path() {
        let mut buffer = [b'x'; 6];
        let mut text = Text::new(&mut buffer);
        assert_eq!(
            text.push(b"a/").format(format_args!("{}", 123)).as_c_str(),
            Ok(c"a/123")
        );
        assert_eq!(text.push(b"4").as_c_str(), Err(Errno::NAME_TOO_LONG));
        assert_eq!(text.clear().push(b"b").as_c_str(), Ok(c"b"));
        text.push(b"cdefg");
        assert_eq!(text.into_bytes(), b"bcdef");
    }
}
