// If-conversion flattens no more into one block than LLVM compiles quickly.
// RUN: %clang -O2 -fprofile-instr-generate -fno-slp-vectorize -S -emit-llvm %s -o - | FileCheck %s
// RUN: %compare --levels=2 --modes=plain -fprofile-instr-generate -fcoverage-mapping %s

#include "Inputs/repeat.h"

#define EXPORT __attribute__((noinline))
#define BRANCH(i) if (values[i] > i) sum ^= i + 1;

// CHECK-LABEL: define {{.*}} @at_the_bound(
// CHECK-NOT:   br i1
// CHECK:       ret i32
EXPORT int at_the_bound(int sum, const int *values) {
  TIMES_256(BRANCH, 0)
  return sum;
}

// CHECK-LABEL:     define {{.*}} @beyond_the_bound(
// CHECK-COUNT-257: br i1
// CHECK:           ret i32
EXPORT int beyond_the_bound(int sum, const int *values) {
  TIMES_256(BRANCH, 0)
  BRANCH(256)
  return sum;
}

// Long chains share the bound, and a short one is flattened all the same.
// CHECK-LABEL:     define {{.*}} @several_chains(
// CHECK-COUNT-274: br i1
// CHECK-NOT:       br i1
// CHECK:           ret i32
volatile int effect;
EXPORT int several_chains(int sum, const int *values) {
  TIMES_256(BRANCH, 0)
  if (effect)
    effect = 0;
  TIMES_16(BRANCH, 256)
  if (effect)
    effect = 0;
  TIMES_4(BRANCH, 272)
  return sum;
}

static int inner(int sum, int value, int limit) {
  if (value > limit)
    sum ^= limit + 1;
  return sum;
}
static int outer(int sum, int value, int limit) { return inner(sum, value, limit); }
#define CALL(i) sum = outer(sum, values[i], i);

// Inlining does not get round the bound.
// CHECK-LABEL:     define {{.*}} @many_calls(
// CHECK-COUNT-257: br i1
// CHECK:           ret i32
EXPORT int many_calls(int sum, const int *values) {
  TIMES_256(CALL, 0)
  CALL(256)
  return sum;
}

// Another caller of the same functions loses nothing.
// CHECK-LABEL: define {{.*}} @few_calls(
// CHECK-NOT:   br i1
// CHECK:       ret i32
EXPORT int few_calls(int sum, const int *values) {
  TIMES_16(CALL, 0)
  return sum;
}

// CHECK-LABEL: define {{.*}} @main(
int main(void) {
  int values[300], sum = 0;
  for (int round = 1; round < 10; round++) {
    for (int i = 0; i < 300; i++)
      values[i] = (i * 37 + round * 101) % 300;
    sum += at_the_bound(round, values) + beyond_the_bound(round, values);
    sum += several_chains(round, values) + many_calls(round, values) + few_calls(round, values);
  }
  __builtin_printf("%d\n", sum);
}
