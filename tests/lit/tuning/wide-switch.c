// The eager updates of a huge switch stay in their cases, so no empty block is left for each.
// RUN: env INSTRLOWER_OPTIONS=eager %clang -O2 -fprofile-instr-generate -S -emit-llvm %s -o - \
// RUN:   | FileCheck %s
// RUN: %compare --options=eager --levels=2 --modes=plain -fprofile-instr-generate %s

#include "Inputs/repeat.h"

#define CASE(i) case i: return i * i % 1009;

// CHECK-LABEL:     define {{.*}} @look_up(
// CHECK-COUNT-257: store volatile
// CHECK-LABEL:     define {{.*}} @main(
__attribute__((noinline)) int look_up(int key) {
  switch (key) { TIMES_256(CASE, 0) }
  return 0;
}

int main(void) {
  int sum = 0;
  for (int i = 0; i < 1000; i++)
    sum += look_up(i % 300);
  __builtin_printf("%d\n", sum);
}
