//! How large a file may be, how much it may unpack to, and how long that may take.

use std::cell::Cell;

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

/// Bounds the steps that the tables of option `share` take for one run of a store. Each of the run's
/// blocks may start a table, so time could otherwise grow with the product of two files' sizes.
pub(crate) struct StepBudget(Cell<i64>);

impl Default for StepBudget {
    fn default() -> Self {
        Self(Cell::new(1 << 30))
    }
}

impl StepBudget {
    /// Allows for this many more group counters that are not 0.
    pub fn earn(&self, groups: u64) {
        self.0
            .set(self.0.get().saturating_add_unsigned(groups << 12));
    }

    /// Tells whether there was enough.
    pub fn spend(&self, steps: u64) -> bool {
        self.0.set(self.0.get().saturating_sub_unsigned(steps));
        self.0.get() >= 0
    }

    pub fn check(&self) -> Result<(), ReadError> {
        const CAUSE: &str =
            "its counts take over 2^30 steps to work out, plus 4,096 for each group counter in use";
        match self.spend(0) {
            true => Ok(()),
            false => Err(ReadError::TooLarge(CAUSE)),
        }
    }
}
