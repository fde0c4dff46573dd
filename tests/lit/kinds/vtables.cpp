// REQUIRES: llvm19-or-later
// RUN: %compare --levels=2 --modes=plain -fprofile-generate -mllvm -enable-vtable-value-profiling \
// RUN:   --driver-mode=g++ %s
// RUN: llvm-profdata show --function=measure --ic-targets --show-vtables %t.compared/ours/plain/p.profraw \
// RUN:   | FileCheck %s
// CHECK-DAG: [ 0, _ZTV6Square, 20 ]
// CHECK-DAG: [ 0, {{.*}}_ZTVN12_GLOBAL__N_14LineE, 10 ]

struct Shape {
  virtual int area() const = 0;
};
struct Square : Shape {
  int area() const override { return 4; }
};
namespace {
struct Line : Shape {
  int area() const override { return 0; }
};
} // namespace

__attribute__((noinline)) int measure(const Shape &shape) { return shape.area(); }

int main() {
  Square square;
  Line line;
  int total = 0;
  for (int i = 0; i < 30; i++)
    total += i % 3 ? measure(square) : measure(line);
  return total != 80;
}
