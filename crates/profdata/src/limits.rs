//! How large a file may be, and how much it may unpack to.

use crate::ReadError;

/// Positions within a profile are 32 bits wide.
pub(crate) const MAX_FILE_SIZE: u64 = u32::MAX as u64;

pub(crate) fn check_file_size(size: u64) -> Result<(), ReadError> {
    if size > MAX_FILE_SIZE {
        return Err(ReadError::TooLarge("a profile must be smaller than 4 GiB"));
    }
    Ok(())
}

/// Guards against decompression bombs. It is the memory that a file may still claim for what takes
/// more room once read: compressed names, shared counters, and value sites without blocks.
#[derive(Clone, Copy)]
pub(crate) struct MemoryBudget(u64);

impl MemoryBudget {
    pub fn for_file(bytes: &[u8]) -> Self {
        Self((100 * bytes.len() as u64 + (16 << 20)).min(MAX_FILE_SIZE / 2))
    }

    pub fn spend(&mut self, bytes: u64) -> Result<(), ReadError> {
        const CAUSE: &str = "its names, counters and value sites claim over 100 times its size plus 16 MiB, or over 2 GiB";
        self.0 = self
            .0
            .checked_sub(bytes)
            .ok_or(ReadError::TooLarge(CAUSE))?;
        Ok(())
    }

    pub fn spent_since(self, earlier: Self) -> u64 {
        earlier.0 - self.0
    }
}
