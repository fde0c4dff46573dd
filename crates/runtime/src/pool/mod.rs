//! The pool: the `.profraw` files that slabs are mapped from, under `%c`.

mod decision;
mod files;
pub mod pattern;
mod state;

pub use decision::{current, current_or_initial, start};
pub use state::Pool;
