// REQUIRES: llvm17-or-later
// DEFINE: %{flags} = -fprofile-generate -mllvm -pgo-temporal-instrumentation %s
// RUN: %compare --levels=2 %{flags} -mllvm -pgo-block-coverage
// RUN: %compare %{flags}
// RUN: llvm-profdata show --temporal-profile-traces %t.compared/ours/profdata | FileCheck %s

// CHECK:      Temporal Profile Trace 0
// CHECK-NEXT:   main
// CHECK-NEXT:   second
// CHECK-NEXT:   first

int total;

__attribute__((noinline)) void first(void) { total++; }
__attribute__((noinline)) void second(void) { total *= 2; }

int main(void) {
  second();
  first();
  second();
  return total != 2;
}
