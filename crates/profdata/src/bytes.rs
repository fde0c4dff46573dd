//! Bounds-checked reading, and little-endian writing. All byte casts are here.

pub(crate) use instrlower_format::raw::WORD;

use crate::ReadError;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ByteOrder {
    Little,
    Big,
}

macro_rules! decoders {
    ($($int:ident)*) => {$(
        /// The integer at `offset`, which the caller knows to be inside `bytes`.
        #[inline(always)]
        pub fn $int(self, bytes: &[u8], offset: usize) -> $int {
            let bytes = bytes[offset..offset + size_of::<$int>()].try_into().expect("sliced to size");
            match self {
                Self::Little => $int::from_le_bytes(bytes),
                Self::Big => $int::from_be_bytes(bytes),
            }
        }
    )*};
}

impl ByteOrder {
    decoders!(u16 u32 u64);

    pub fn words(self, bytes: &[u8]) -> impl ExactSizeIterator<Item = u64> {
        bytes.chunks_exact(WORD).map(move |word| self.u64(word, 0))
    }

    /// Like [`ByteOrder::words`], in bulk. Returns the bitwise or of the words.
    pub fn append_words(self, bytes: &[u8], out: &mut Vec<u64>) -> u64 {
        /// Few enough to be in the first-level cache still when they are read again.
        const BLOCK_WORDS: usize = 256;
        let mut all_bits = 0;
        out.reserve(bytes.len() / WORD);
        for block in bytes.as_chunks().0.chunks(BLOCK_WORDS) {
            let (start, words) = (out.len(), block.iter().copied());
            match self {
                Self::Little => out.extend(words.map(u64::from_le_bytes)),
                Self::Big => out.extend(words.map(u64::from_be_bytes)),
            }
            out[start..].iter().for_each(|word| all_bits |= word);
        }
        all_bits
    }
}

/// A position in a file, or in one section of it.
#[derive(Clone)]
pub(crate) struct Cursor<'a> {
    /// From the start of the file to the end of the section.
    bytes: &'a [u8],
    position: usize,
    pub order: ByteOrder,
    /// The whole section is in the file, so reading past its end means malformed, not truncated.
    is_subcursor: bool,
}

impl<'a> Cursor<'a> {
    pub fn new(bytes: &'a [u8], order: ByteOrder) -> Self {
        Self {
            bytes,
            position: 0,
            order,
            is_subcursor: false,
        }
    }

    pub fn position(&self) -> usize {
        self.position
    }

    pub fn rest(&self) -> &'a [u8] {
        &self.bytes[self.position..]
    }

    #[inline(always)]
    pub fn take(&mut self, size: u64, section: &'static str) -> Result<&'a [u8], ReadError> {
        let rest = self.rest();
        if size > rest.len() as u64 {
            return Err(self
                .clone()
                .out_of_bytes(self.position as u64, size, section));
        }
        self.position += size as usize;
        Ok(&rest[..size as usize])
    }

    /// Takes `count` items of `size` bytes.
    #[inline(always)]
    pub fn array(
        &mut self,
        count: u64,
        size: usize,
        section: &'static str,
    ) -> Result<&'a [u8], ReadError> {
        self.take(count.saturating_mul(size as u64), section)
    }

    /// Takes `size` bytes, and the padding that makes them whole words.
    #[inline(always)]
    pub fn padded(&mut self, size: u64, section: &'static str) -> Result<&'a [u8], ReadError> {
        let padded = size
            .checked_next_multiple_of(WORD as u64)
            .unwrap_or(u64::MAX);
        Ok(&self.take(padded, section)?[..size as usize])
    }

    /// Takes `size` bytes as a cursor of their own.
    #[inline(always)]
    pub fn subcursor(&mut self, size: u64, section: &'static str) -> Result<Self, ReadError> {
        let position = self.position;
        self.take(size, section)?;
        Ok(Self {
            bytes: &self.bytes[..self.position],
            position,
            order: self.order,
            is_subcursor: true,
        })
    }

    /// Like [`Cursor::subcursor`], up to the absolute offset `end`.
    pub fn subcursor_to(&mut self, end: u64, section: &'static str) -> Result<Self, ReadError> {
        let start = self.position as u64;
        let size = end.checked_sub(start).ok_or_else(|| {
            let cause = format!("the end is at offset {end}, before the start at {start}");
            ReadError::malformed(section, cause)
        })?;
        self.subcursor(size, section)
    }

    /// A cursor at an absolute offset, where at least a word must follow.
    pub fn at(&self, offset: u64, section: &'static str) -> Result<Self, ReadError> {
        if offset > self.bytes.len() as u64 {
            return Err(self.clone().out_of_bytes(offset, WORD as u64, section));
        }
        Ok(Self {
            position: offset as usize,
            ..self.clone()
        })
    }

    #[inline(always)]
    pub fn u16(&mut self, section: &'static str) -> Result<u16, ReadError> {
        Ok(self.order.u16(self.take(2, section)?, 0))
    }

    #[inline(always)]
    pub fn u32(&mut self, section: &'static str) -> Result<u32, ReadError> {
        Ok(self.order.u32(self.take(4, section)?, 0))
    }

    #[inline(always)]
    pub fn word(&mut self, section: &'static str) -> Result<u64, ReadError> {
        Ok(self.order.u64(self.take(8, section)?, 0))
    }

    /// Takes a copy, so that callers can keep their cursor in registers.
    #[cold]
    fn out_of_bytes(self, offset: u64, wanted: u64, section: &'static str) -> ReadError {
        let found = (self.bytes.len() as u64).saturating_sub(offset);
        if self.is_subcursor {
            let cause = format!(
                "wanted {wanted} bytes at offset {offset}, found {found} within the stated size"
            );
            return ReadError::malformed(section, cause);
        }
        ReadError::Truncated {
            section,
            offset,
            wanted,
            found,
        }
    }
}

/// Appending to a little-endian file.
pub(crate) trait Put {
    fn put_u32(&mut self, value: u32);
    fn put_word(&mut self, value: u64);
    /// Overwrites the word at `offset`.
    fn patch_word(&mut self, offset: usize, value: u64);
    /// Appends zeros until whole words follow `start`.
    fn pad_from(&mut self, start: usize);
}

impl Put for Vec<u8> {
    #[inline]
    fn put_u32(&mut self, value: u32) {
        self.extend_from_slice(&value.to_le_bytes());
    }

    #[inline]
    fn put_word(&mut self, value: u64) {
        self.extend_from_slice(&value.to_le_bytes());
    }

    fn patch_word(&mut self, offset: usize, value: u64) {
        self[offset..offset + WORD].copy_from_slice(&value.to_le_bytes());
    }

    fn pad_from(&mut self, start: usize) {
        self.resize(start + (self.len() - start).next_multiple_of(WORD), 0);
    }
}
