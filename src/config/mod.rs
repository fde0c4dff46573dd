//! What was asked for, and what differs between releases and targets.

pub mod arch;
pub mod error;
pub mod options;
pub mod release;
pub mod settings;
pub mod strategy;
pub mod x86_64;
