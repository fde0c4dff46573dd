// Under `eager`, a function with very many loops does not have them unrolled.
// RUN: env INSTRLOWER_OPTIONS=eager %clang -O2 -fprofile-instr-generate -S -emit-llvm \
// RUN:   -fno-discard-value-names %s -o - | FileCheck %s

#include "Inputs/repeat.h"

void use(int);
#define LOOP(i) for (int j = 0; j < count; j++) sum += values[j] ^ i; use(sum);

// CHECK-LABEL: define {{.*}} @many(
// CHECK-NOT:   xtraiter
// CHECK:       !"llvm.loop.unroll.runtime.disable"
void many(int sum, int count, const int *values) {
  TIMES_64(LOOP, 0)
  TIMES_64(LOOP, 64)
  LOOP(128)
}
