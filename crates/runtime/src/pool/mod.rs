//! The pool: the files that slabs are mapped from. They are `.profraw` files under `%c`, or a run's
//! file in a store.

mod current;
mod files;
pub mod pattern;
mod slots;
mod state;
mod trouble;

pub use current::{
    current, current_or_initial, forgo_initial, replace, store, wanted_store, warn_if_store_failed,
};
pub use state::Pool;
