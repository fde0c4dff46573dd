//! Moves markers out of the optimiser's way, so that it can do what it would to plain code.

mod chains;
mod deferral;
mod if_conversion;
mod lead;
mod loops;
mod merging;
mod narrowing;
mod promotion;
mod unrolling;

pub use deferral::Deferred;
pub use if_conversion::{if_convert, undo_if_conversion};
pub use merging::merge_repeats;
pub use promotion::Promoter;
pub use unrolling::limit_unrolling;
