//! The pieces of IR that several stages emit or read.

pub mod addresses;
pub mod bias;
mod bitmap_bias;
pub mod calls;
pub mod claim;
pub mod effects;
pub mod marker;
pub mod order;
pub mod update;
