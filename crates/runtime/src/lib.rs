//! Gives each thread of an instrumented program its own copy of the counters: a *slab*.
//!
//! Every executable and shared library (an *image*) links its own hidden copy of this runtime, beside
//! LLVM's (the *stock* runtime). Without `%c`, slabs are memory that is added into the image's own
//! counters before the stock runtime writes them. With `%c`, slabs are mapped `.profraw` files: the
//! *pool*. With `INSTRLOWER_STORE`, the pool is one file in a *store*. docs/runtime.md describes the design.
//!
//! Each layer uses only those below it:
//!
//! | Layer | Knows about |
//! |---|---|
//! | `entry` | what the program and the C library call |
//! | `pool` | where slabs get their files: from a pattern with `%c`, or from a store |
//! | `store` | the files of a store |
//! | `slab` | one thread's counters, and the list of them all |
//! | `counts` | arithmetic on copies of the counters |
//! | `image` | this image's sections, its raw profile and its stock runtime |
//! | `os` | Linux and glibc |
//! | `arch` | the processor |

#![cfg_attr(not(test), no_std)]
// Unit tests run without the stock runtime, so they leave out `entry`, which uses all the rest.
#![cfg_attr(test, allow(dead_code, unused_imports, unused_macros))]

mod arch;
mod counts;
#[cfg(not(test))]
mod entry;
mod image;
mod os;
mod pool;
mod slab;
mod store;

#[cfg(not(test))]
#[panic_handler]
fn panic(info: &core::panic::PanicInfo) -> ! {
    os::report::die(format_args!("{info}"))
}
