// A counting function's calls must be neither merged nor dropped, whatever it promises.
// The built-in keeps such promises and so loses counts at -O2: its build at -O0 is the reference.
// RUN: %compare --levels=2 --options= --options=eager --builtin=-O0 -fprofile-instr-generate %s
// RUN: %compare --levels=2 --builtin=-O0 -fprofile-instr-generate -flto -fuse-ld=lld %s
// RUN: llvm-profdata show --function=square %t.compared/ours/profdata | FileCheck %s
// CHECK: Function count: 200

int printf(const char *, ...);
int table[4] = {1, 2, 3, 4};

__attribute__((pure, noinline)) int look_up(int index) { return table[index]; }
__attribute__((const, noinline)) int square(int value) { return value * value; }
__attribute__((const, noinline)) int calls_square(int value) { return square(value) + 1; }
__attribute__((noinline)) static int is_found_pure(int value) { return value + 1; }

int main(int count, char **arguments) {
  int total = 0;
  for (int i = 0; i < 100; i++) {
    int unused = is_found_pure(count);
    total += look_up(count) + square(count) + calls_square(count);
  }
  printf("%d\n", total);
}
