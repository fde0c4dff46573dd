//! All that differs between processors. Each architecture's file provides the same items:
//!
//! | Item | Is |
//! |---|---|
//! | `syscall` | the instruction that enters the kernel |
//! | `thread_biases` | the address of the calling thread's biases |
//! | `allocate_biases` | the first use of them, if code that counts leaves that to the runtime |
//! | `publish_biases` | whatever else code that counts needs in order to find them |
//! | `jump!` | the assembly for a tail call |
//! | `claim_entry!` | the code through which a function that counts calls the runtime |
//! | `__instrlower_call_on_stack` | a function that calls another on a different stack |
//! | `RELAY_CODE` | the fork handlers of `os::fork_relay` |
//! | `prefetch` | a hint that memory is about to be read |
//! | `valgrind_request` | the instructions that talk to Valgrind, and otherwise do nothing |
//! | `memcpy`, `memset`, `bcmp`, `strlen` | local symbols, for compiled Rust to call |
//!
//! The C library's string functions will not do. A program may replace them with counting ones,
//! whose counts would then include the runtime's calls, and sanitizers replace them with ones that
//! report races and uninitialised reads in memory that they did not see being mapped.

#[cfg(not(all(
    target_os = "linux",
    target_env = "gnu",
    target_endian = "little",
    target_pointer_width = "64",
    any(target_arch = "x86_64", target_arch = "aarch64"),
)))]
compile_error!("the threads runtime supports only x86-64 and AArch64 Linux with glibc");

mod assembly;
pub(crate) use assembly::{
    RELAY_CHILD_OFFSET, RELAY_CODE, RELAY_SIZE, call_on_stack, hidden_function, hidden_words,
};

#[cfg(target_arch = "aarch64")]
mod aarch64;
#[cfg(target_arch = "aarch64")]
pub(crate) use aarch64::*;

#[cfg(target_arch = "x86_64")]
mod x86_64;
#[cfg(target_arch = "x86_64")]
pub(crate) use x86_64::*;
