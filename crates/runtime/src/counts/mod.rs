//! Arithmetic on copies of the image's counters and bitmap.
//!
//! A thread updates its slab with plain loads and stores, and would undo any store by another. So
//! counts are never taken out of a slab. A second copy, the *baseline*, records how much of it has
//! been dealt with, and the difference is *pending*.

mod ledger;
pub mod share;
pub mod snapshot;
mod values;
mod window;

pub use ledger::{Counts, Ledger};
pub use values::{Kind, for_each_set};
pub use window::WindowLayout;
