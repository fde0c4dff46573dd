//! Bytes that grow without `malloc`.

use super::memory::Mapping;
use super::syscall::{Errno, Result};

/// Pages that are never touched cost nothing.
const LEAST_CAPACITY: usize = 64 << 10;

/// Once it has failed to grow, it takes nothing more, and says so when it is read.
#[derive(Default)]
pub struct Buffer {
    pages: Option<Mapping>,
    len: usize,
    error: Option<Errno>,
}

impl Buffer {
    pub fn len(&self) -> usize {
        self.len
    }

    pub fn bytes(&mut self) -> Result<&mut [u8]> {
        match (self.error, &mut self.pages) {
            (Some(error), _) => Err(error),
            (None, Some(pages)) => Ok(&mut pages.bytes()[..self.len]),
            (None, None) => Ok(&mut []),
        }
    }

    /// Adds zeros, and returns them.
    pub fn grow(&mut self, more: usize) -> Result<&mut [u8]> {
        let (start, end) = (self.len, self.len + more);
        if end > self.pages.as_ref().map_or(0, |pages| pages.view().len()) {
            let old = self.bytes()?;
            match Mapping::zeroed((2 * end).max(LEAST_CAPACITY)) {
                Ok(mut larger) => {
                    larger.bytes()[..start].copy_from_slice(old);
                    self.pages = Some(larger);
                }
                Err(error) => self.error = Some(error),
            }
        }
        self.len = end;
        Ok(&mut self.bytes()?[start..])
    }

    /// Keeps the pages.
    pub fn clear(&mut self) {
        self.bytes().map(|bytes| bytes.fill(0)).unwrap_or(());
        self.len = 0;
    }

    pub fn push(&mut self, bytes: &[u8]) {
        if let Ok(room) = self.grow(bytes.len()) {
            room.copy_from_slice(bytes);
        }
    }

    /// Adds zeros up to a multiple of `alignment`.
    pub fn pad_to(&mut self, alignment: usize) {
        let _ = self.grow(self.len.next_multiple_of(alignment) - self.len);
    }
}

impl Extend<u8> for Buffer {
    #[inline(always)]
    fn extend<Bytes: IntoIterator<Item = u8>>(&mut self, bytes: Bytes) {
        for byte in bytes {
            match (self.pages.as_mut()).and_then(|pages| pages.bytes().get_mut(self.len)) {
                Some(place) => (*place, self.len) = (byte, self.len + 1),
                None => self.push(&[byte]),
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_keeps_its_bytes_as_it_grows_and_remembers_a_failure() {
        let numbers = || (0..5 * LEAST_CAPACITY + 1).map(|number| (number % 251) as u8);
        let mut buffer = Buffer::default();
        assert_eq!(buffer.bytes(), Ok(&mut [][..]));
        buffer.extend(numbers());
        buffer.pad_to(8);
        assert!((buffer.bytes().unwrap().iter().copied()).eq(numbers().chain([0; 7])));
        assert_eq!(buffer.grow(1 << 60), Err(Errno::NO_MEMORY));
        buffer.push(b"more");
        assert_eq!(buffer.bytes(), Err(Errno::NO_MEMORY));
    }
}
