// A caller in another unit knows only that the function is `const`, and so calls it once.
// RUN: %build_default %S/Inputs/square.c && %report %%m 0 | FileCheck %s --match-full-lines -DN=1
// RUN: %build_default %S/Inputs/square.c -O0 && %report %%m 0 | FileCheck %s --match-full-lines -DN=90
// RUN: %build_builtin %S/Inputs/square.c && %report %%m 0 | FileCheck %s --match-full-lines -DN=1 --check-prefix=BUILTIN
// CHECK-DAG: 90 here
// CHECK-DAG: [[N]] elsewhere
// BUILTIN: [[N]] elsewhere

__attribute__((const)) int square(int side);

__attribute__((const, noinline)) int cube(int side) {
  return side * side * side; // @here
}

volatile int result;

int main(int argc, char **argv) {
  for (int i = 0; i < 90; i++)
    result = square(argc) + cube(argc);
}
