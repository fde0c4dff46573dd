//! Linux and glibc.
//!
//! A slab is claimed wherever a thread first counts, which may be in a signal handler or in `malloc`.
//! So all but `glibc` and `leftovers` make their own system calls, which allocate nothing, leave `errno` alone and
//! are no cancellation points.

pub mod file;
pub mod glibc;
pub mod leftovers;
pub mod memory;
pub mod report;
pub mod signals;
mod syscall;
pub mod text;
pub mod thread;

pub use syscall::{Errno, Result};
