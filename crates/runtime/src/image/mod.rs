//! The executable or shared library that this copy of the runtime is linked into.

pub mod constructors;
pub mod elf;
mod raw_profile;
mod sections;
pub mod stock;

pub use raw_profile::{Identity, RawProfile};
pub use sections::{IMAGE, Section};
