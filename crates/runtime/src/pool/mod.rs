//! The pool: the `.profraw` files that slabs are mapped from, under `%c`.

mod current;
mod files;
pub mod pattern;
mod slots;
mod state;
mod trouble;

pub use current::{current, current_or_initial, forgo_initial, replace};
pub use state::Pool;
pub use trouble::Trouble;
