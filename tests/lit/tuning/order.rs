// Rust loops are promoted unless a death could then wrap a count.
// REQUIRES: rustc
// RUN: env RUSTC_BOOTSTRAP=1 INSTRLOWER_LOG=debug rustc -O --crate-type=lib --emit=llvm-ir \
// RUN:   -Cinstrument-coverage -Zllvm-plugins=%plugin %s -o %t.ll 2>&1 | FileCheck %s

// CHECK-DAG: promoted loop 1 of count_bytes
#[no_mangle]
pub fn count_bytes(bytes: &[u8], wanted: u8) -> u32 {
    let mut found = 0;
    for &byte in bytes {
        if byte == wanted {
            found += 1;
        }
    }
    found
}

// CHECK-DAG: did not promote loop 1 of sum_rows: a count that llvm-cov derives could be negative
// CHECK-DAG: promoted loop 2 of sum_rows
#[no_mangle]
pub fn sum_rows(rows: &[[u32; 100]]) -> u32 {
    let mut total = 0;
    for row in rows {
        for &value in row {
            total = total * 3 + value;
        }
    }
    total
}

// CHECK-DAG: did not promote loop 1 of skips: a death between its sums' stores could wrap a count
#[no_mangle]
pub fn skips(length: u32, mut total: u32) -> u32 {
    for index in 0..length {
        total += index;
        if total % 5 == 0 && total % 2 == 0 {
            continue;
        }
    }
    total
}
