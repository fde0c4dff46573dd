// A function that ran is covered in the buffer, even if an earlier run had covered it in the pool.
// RUN: %clang_tuned -fprofile-generate -mllvm -pgo-function-entry-coverage %s %runtime -o %t
// RUN: rm -rf %t.pool
// RUN: env LLVM_PROFILE_FILE=%t.pool/p%%c.profraw %t > %t.profraw
// RUN: env LLVM_PROFILE_FILE=%t.pool/p%%c.profraw %t > %t.profraw
// RUN: llvm-profdata show --covered %t.profraw | FileCheck %s --implicit-check-not=never
// CHECK: tick

#include <stdint.h>
#include <stdio.h>

uint64_t __llvm_profile_get_size_for_buffer(void);
int __llvm_profile_write_buffer(char *);

volatile int sink;
__attribute__((noinline)) void tick(void) { sink = 1; }
void never(void) { sink = 2; }

int main(void) {
  static char buffer[1 << 16];
  tick();
  return __llvm_profile_write_buffer(buffer) ||
         !fwrite(buffer, __llvm_profile_get_size_for_buffer(), 1, stdout);
}
