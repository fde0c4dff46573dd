// Repeated updates of one counter become one, but never across a call.
// RUN: %clang -O2 -fprofile-instr-generate -S -emit-llvm -fno-discard-value-names %s -o - | FileCheck %s

static int get(const int *values, int index) { return values[index]; }
void may_exit(int);

// CHECK-LABEL: @thrice(
// CHECK:       add i64 %pgocount{{[0-9]*}}, 3
void thrice(const int *values, volatile int *out) {
  *out = get(values, 0);
  if (get(values, 1))
    *out = 1;
  *out = get(values, 2);
}

// CHECK-LABEL: @across_a_call(
// CHECK-NOT:   add i64 %pgocount{{[0-9]*}}, 2
// CHECK:       ret
int across_a_call(const int *values) {
  int first = get(values, 0);
  if (first)
    may_exit(first);
  return get(values, 1);
}
