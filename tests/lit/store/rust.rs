// Rust programs that fork, and that are killed in a sandbox with threads blocked.
// REQUIRES: rustc
// UNSUPPORTED: qemu

// DEFINE: %{rustc} = rustc --edition=2024 -Cinstrument-coverage %s
// DEFINE: %{ours} = RUSTC_BOOTSTRAP=1 %{rustc} -Zllvm-plugins=%plugin -Clink-arg=%runtime
// RUN: %{rustc} -o %t.builtin
// RUN: env INSTRLOWER_OPTIONS=threads %{ours} -o %t.threads-O0
// RUN: env INSTRLOWER_OPTIONS=share %{ours} -O -o %t.share-O2

// RUN: %python %S/Inputs/forks.py %s %t threads-O0,share-O2 return exit daemon
// RUN: %check_two --status=-9 tick=3001 left=0 -- %t.BUILD blocked

// A library, which a C program loads and unloads.
// RUN: env INSTRLOWER_OPTIONS=share %{ours} -O --crate-type=cdylib -Adead-code -o %t.so
// RUN: %build_only threads-O0 %steps -o %t.host
// RUN: %check_store --status=-9 work=217 -- %t.host load=%t.so ticks=7 blocked-threads=1 unload \
// RUN:   load=%t.so ticks=10 opening-kills blocked-threads=1 kill

use std::hint::black_box;
use std::sync::Barrier;
use std::{env, process, ptr, thread};

unsafe extern "C" {
    fn fork() -> i32;
    fn wait(status: *mut i32) -> i32;
    fn close(descriptor: i32) -> i32;
    fn daemon(keep_directory: i32, keep_descriptors: i32) -> i32;
    safe fn raise(signal: i32) -> i32;
}

#[unsafe(no_mangle)]
extern "C" fn work() {
    black_box(());
}

#[unsafe(no_mangle)]
fn tick() {
    black_box(());
}

#[unsafe(no_mangle)]
fn left() {
    black_box(());
}

fn serve() {
    static ALL_BLOCKED: Barrier = Barrier::new(4);
    let block = || {
        (0..black_box(1000)).for_each(|_| tick());
        ALL_BLOCKED.wait();
        thread::sleep(std::time::Duration::MAX);
        left();
    };
    for descriptor in 0..100 {
        unsafe { close(descriptor) };
    }
    let _threads = [(); 3].map(|()| thread::spawn(block));
    ALL_BLOCKED.wait();
    raise(9);
}

fn split() -> bool {
    if unsafe { fork() } == 0 {
        return true; // @runs
    }
    unsafe { wait(ptr::null_mut()) };
    false // @runs
}

fn main() {
    let scenario = env::args().nth(1).unwrap();
    tick();
    if scenario == "blocked" {
        serve(); // @never
    }
    if scenario == "daemon" && unsafe { daemon(1, 1) } != 0 {
        left(); // @never
    }
    if split() {
        tick(); // @runs
        if scenario == "exit" {
            process::exit(0);
        }
    }
    tick(); // @runs
}
