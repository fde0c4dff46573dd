// In Rust, a call that never returned can seem to have gone on into a branch.
// REQUIRES: rustc
// RUN: env RUSTC_BOOTSTRAP=1 INSTRLOWER_OPTIONS=threads,eager rustc -Cinstrument-coverage \
// RUN:   -Zllvm-plugins=%plugin -Clink-arg=%runtime -Clink-arg=-lc %s -o %t
// RUN: %report %%m%%c 137 | FileCheck %s --match-full-lines
// CHECK: 1 found
// CHECK: 1 shutdown

extern "C" {
    fn raise(signal: i32) -> i32;
}

fn has_zero(values: &[u8]) -> bool {
    unsafe { raise(9) };
    for &value in values {
        if value == 0 {
            return true; // @found
        }
    }
    false
}

fn main() {
    let answer = has_zero(&[1, 2]);
    println!("{answer}"); // @shutdown
}
