// With its counters out of the way, a loop is vectorised as if it had none. `eager` keeps them in.
// DEFINE: %{clang} = %clang --target=x86_64-linux-gnu -O2 -fprofile-instr-generate -S -emit-llvm %s -o -
// RUN: %{clang} | FileCheck %s
// RUN: env INSTRLOWER_OPTIONS=eager %{clang} | FileCheck %s --check-prefix=EAGER

// CHECK-LABEL: @clamp(
// CHECK:       load i64, ptr @__llvm_profile_counter_bias
// CHECK-NOT:   load i64, ptr @__llvm_profile_counter_bias
// CHECK:       store <{{[0-9]+}} x i32>

// EAGER-LABEL: @clamp(
// EAGER-NOT:   store <{{[0-9]+}} x i32>

void clamp(int *values, int length) {
  for (int i = 0; i < length; i++) {
    int value = values[i];
    if (value > 255)
      value = 255;
    values[i] = value;
  }
}
