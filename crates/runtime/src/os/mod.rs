//! Linux and glibc.
//!
//! A slab is claimed wherever a thread first counts, which may be in a signal handler or in `malloc`.
//! So the runtime makes its own system calls, which allocate nothing, leave `errno` alone and
//! are no cancellation points.

pub mod buffer;
pub mod file;
pub mod file_lock;
pub mod fork_relay;
pub mod glibc;
pub mod leftovers;
pub mod map_budget;
pub mod memory;
pub mod path;
pub mod process_wide;
pub mod report;
pub mod sandbox;
pub mod signals;
pub mod stack;
mod syscall;
pub mod text;
pub mod thread;

pub use syscall::{Errno, Result};
