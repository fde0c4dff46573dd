//! Test runners: has them name each test's counts, and tells them which tests to run again.

mod filter;
mod roster;

use anyhow::Result;

use crate::data::Data;
pub use filter::Format;
pub use roster::{announced, forget};

/// Readies what earlier commands have built for a command that records each test.
pub fn start(data: &Data) -> Result<()> {
    roster::create(data)
}
