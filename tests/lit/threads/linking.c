// Forgetting the archive gives an error that names it.
// RUN: %clang_tuned %frontend -c %s -o %t.o
// RUN: not clang %frontend %t.o -lm -o %t 2>&1 | FileCheck %s --check-prefix=FORGOT
// FORGOT: undefined {{.*}}link_with_libinstrlower_rt_a

// The archive defines nothing that a program could take from it by mistake.
// RUN: llvm-nm --defined-only --extern-only %runtime | grep ' [A-Z] ' > %t.defined
// RUN: not grep -v -e ' __instrlower_' -e ' instrlower_test$' %t.defined
// RUN: clang %frontend %t.o %runtime -lm -o %t
// RUN: %check main=1 -- %t

// Nor does it call string functions that a program or a sanitizer could replace.
// RUN: llvm-nm --undefined-only %runtime > %t.undefined
// RUN: grep __llvm_profile_write_file %t.undefined
// RUN: not grep -E ' (mem|str|bcmp)' %t.undefined

// RUN: %clang_tuned %frontend -flto -fuse-ld=lld %s %runtime -lm -o %t
// RUN: %check main=1 -- %t

#include <errno.h>
#include <math.h>

// Rust's own `fmod` does not set errno.
int main(int argc, char **argv) {
  volatile __int128 wide = 7;
  volatile double remainder = fmod(1, argc - 1);
  return errno != EDOM || wide / (wide - argc) != 1;
}
