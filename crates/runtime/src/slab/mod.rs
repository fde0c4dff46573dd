//! One thread's counters, and the list of them all.
//!
//! A slab keeps its address for life, since functions keep its bias in registers. What is mapped
//! there changes, and the slab's type with it:
//!
//! ```text
//!               FileSlab::attach
//! MemorySlab  -------------------->  FileSlab
//!             <--------------------
//!                 Entry::clear
//! ```

pub mod biases;
mod file;
mod lease;
mod lock;
mod memory;
mod owner;
pub mod registry;
mod search;
mod storage;
mod tally;

pub use file::{FileSlab, Kept};
pub use lease::{IN_MEMORY, Lease, Trouble};
pub use lock::Lock;
pub use memory::MemorySlab;
pub use owner::Owner;
pub use registry::{Entry, Slab, locked};
