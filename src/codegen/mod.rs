//! What runs just before code generation, when no code can move to another function.

mod anchor;

pub use anchor::anchor_addresses;
