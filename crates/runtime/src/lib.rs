//! Gives each thread of an instrumented program its own copy of the counters: a *slab*.
//!
//! Every executable and shared library (an *image*) links its own hidden copy of this runtime, beside
//! LLVM's (the *stock* runtime). Without `%c`, slabs are memory that is added into the image's own
//! counters before the stock runtime writes them. With `%c`, slabs are mapped `.profraw` files: the
//! *pool*.
//!
//! | Layer | Modules |
//! |---|---|
//! | what the program calls | `abi`, `api`, `lifecycle` |
//! | whose counts are where | `claim`, `gather`, `registry`, `lock`, `biases`, `slab`, `counts`, `snapshot` |
//! | option `share` | `share`, `share_program` |
//! | the pool | `pool`, `pool_file`, `pattern`, `raw_profile` |
//! | the surroundings | `image`, `stock`, `memory`, `sys`, `text`, `string_functions` |
//!
//! A slab is claimed wherever a thread first counts, which may be in a signal handler or in `malloc`.
//! So that path allocates nothing, waits for no lock, needs little stack, and makes its own system
//! calls, which leave `errno` alone and are no cancellation points. Only in a library loaded by `dlopen`
//! may glibc allocate, for the thread-local itself.

#![no_std]

#[cfg(not(all(
    target_os = "linux",
    target_env = "gnu",
    target_arch = "x86_64",
    target_pointer_width = "64"
)))]
compile_error!("the threads runtime supports only x86-64 Linux with glibc");

mod abi;
mod api;
mod biases;
mod claim;
mod counts;
mod gather;
mod image;
mod lifecycle;
mod lock;
mod memory;
mod pattern;
mod pool;
mod pool_file;
mod raw_profile;
mod registry;
mod share;
#[allow(dead_code, reason = "the plugin uses the other half")]
mod share_program;
mod slab;
mod snapshot;
mod stock;
mod string_functions;
mod sys;
mod text;

#[cfg(not(test))]
#[panic_handler]
fn panic(info: &core::panic::PanicInfo) -> ! {
    text::die(format_args!("{info}"))
}
