// RUN: %clang -O2 -fprofile-instr-generate -S -emit-llvm %s -o - | FileCheck %s

// A counter does not keep a branch from becoming a select.
// CHECK-LABEL: @choose(
// CHECK-NOT:   br
// CHECK:       select
// CHECK-NOT:   br
// CHECK:       ret
int choose(int condition, int left, int right) { return condition ? left : right; }

// An atomic addition of 0 is not worth making.
// RUN: %clang -O2 -fprofile-instr-generate -fprofile-update=atomic -S -emit-llvm %s -o - \
// RUN:   | FileCheck %s --check-prefix=ATOMIC
// ATOMIC:      atomicrmw add {{.*}} i64 1
// ATOMIC:      br i1
// ATOMIC:      atomicrmw add
