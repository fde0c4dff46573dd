// From source to report, through our writer. A function that was never emitted is reported too.
// RUN: %compare --levels=2 -fprofile-instr-generate -fcoverage-mapping -g %s
// RUN: cd %t.compared
// RUN: env INSTRLOWER_FOR_LLVM=%release %writer merge ours/continuous -o written
// RUN: llvm-cov show ours/a.out -instr-profile=written > ours.txt
// RUN: llvm-cov show builtin/a.out -instr-profile=builtin/profdata | diff - ours.txt
// RUN: FileCheck %s < ours.txt

// The profile also steers an optimised build.
// RUN: clang -O2 -Werror -fprofile-instr-use=written -S -emit-llvm %s -o - | FileCheck %s --check-prefix=USE
// USE: !"branch_weights"

// CHECK: [[#@LINE+1]]| 0|static inline int unused
static inline int unused(void) { return 1; }

int main(int count, char **arguments) {
  int thirds = 0;
  for (int i = 0; i < 30 * count; i++)
    if (i % 3 == 0)
      // CHECK: [[#@LINE+1]]| 10| thirds++
      thirds++;
  return thirds != 10;
}
