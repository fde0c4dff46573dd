// REQUIRES: rustc

// DEFINE: %{rustc} = env RUSTC_BOOTSTRAP=1 INSTRLOWER_OPTIONS=threads rustc --edition=2024 -O \
// DEFINE:   -Cinstrument-coverage -Zllvm-plugins=%plugin -Clink-arg=%runtime %s

// RUN: %{rustc} -o %t
// RUN: %check --files 5 tick=4000000 dropped=4 -- %t
// RUN: %check --modes pool,store --status=-6 tick=4000000 dropped=4 -- %t abort

// RUN: %{rustc} -Zunstable-options -Clinker-features=-lld -Cpanic=abort -o %t
// RUN: %check tick=4000000 dropped=4 -- %t

// rustc's LTO makes every symbol local that it does not know.
// RUN: %{rustc} -Clto=fat -o %t
// RUN: %check --files 5 tick=4000000 dropped=4 -- %t

// RUN: %{rustc} --crate-type=cdylib -Adead-code -o %t.so
// RUN: echo 'void run(void); int main(void) { run(); }' | clang -x c - -x none %t.so -o %t.host
// RUN: %check tick=4000000 dropped=4 -- %t.host

use std::hint::black_box;
use std::sync::Barrier;
use std::thread;

unsafe extern "C" {
    safe fn __llvm_profile_reset_counters();
}

#[unsafe(no_mangle)]
#[inline(never)]
fn tick() {
    black_box(());
}

#[unsafe(no_mangle)]
#[inline(never)]
fn dropped() {
    black_box(());
}

struct Local;

impl Drop for Local {
    fn drop(&mut self) {
        dropped();
    }
}

thread_local!(static LOCAL: Local = const { Local });

#[unsafe(no_mangle)]
extern "C" fn run() {
    tick();
    __llvm_profile_reset_counters();

    static ALL_STARTED: Barrier = Barrier::new(4);
    let work = || {
        LOCAL.with(|_| ALL_STARTED.wait());
        (0..1_000_000).for_each(|_| tick());
    };
    for thread in [(); 4].map(|()| thread::spawn(work)) {
        thread.join().unwrap();
    }
}

fn main() {
    run();
    if std::env::args().len() > 1 {
        std::process::abort();
    }
}
