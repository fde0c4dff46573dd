// Only the counters that llvm-cov subtracts, or subtracts from, pay for keeping their order.
// DEFINE: %{clang} = %clang -O2 -S -emit-llvm %s -o -
// RUN: %{clang} -fprofile-instr-generate -fcoverage-mapping | FileCheck %s
// RUN: %{clang} -fprofile-instr-generate | not grep 'store volatile'
// RUN: %{clang} -fprofile-generate | not grep 'store volatile'

void elsewhere(void);

// CHECK-LABEL: @straight(
// CHECK:       store i64
void straight(void) { elsewhere(); }

// CHECK-LABEL:   @branches(
// CHECK-COUNT-2: store volatile i64
void branches(int condition) {
  if (condition)
    elsewhere();
}
