// The second call of `halve` runs into a page that it may not touch.
// DEFINE: %{run} = rm -f %t.profraw && env LLVM_PROFILE_FILE=%t%c.profraw not --crash %t \
// DEFINE:   && llvm-profdata merge %t.profraw -o %t.profdata
// DEFINE: %{report} = llvm-cov show %t -instr-profile=%t.profdata --show-branches=count

// On the tuned path that call's iterations are lost, all alike, so no count wraps around.
// RUN: env INSTRLOWER_LOG=debug %clang -O2 -fprofile-instr-generate -fcoverage-mapping %s -o %t 2>&1 \
// RUN:   | FileCheck %s --check-prefix=LOG
// LOG: promoted loop 1 of halve
// RUN: %{run}
// RUN: %{report} | FileCheck %s --implicit-check-not='{{18\.4[E]}}' -D#ROUNDS=100 -D#ODD=50

// `eager` has them all, up to the one that faulted.
// RUN: env INSTRLOWER_OPTIONS=eager %clang -O2 -fprofile-instr-generate -fcoverage-mapping %s -o %t
// RUN: %{run}
// RUN: %{report} | FileCheck %s --implicit-check-not='{{18\.4[E]}}' -D#ROUNDS=613 -D#ODD=306

// So has the built-in, and neither has more.
// RUN: %compare --dies --status=-11 --options=eager -fprofile-instr-generate %s
// RUN: %if llvm21-or-later %{ %compare --dies --status=-11 --levels=2 -fprofile-instr-generate -fprofile-continuous %s %}

#include <sys/mman.h>
#include <unistd.h>

__attribute__((noinline)) void halve(long *values, int length) {
  for (int i = 0; i < length; i++) {
    // CHECK: [[#@LINE+1]]| [[#ROUNDS]]|
    long value = values[i];
    if (value % 2)
      // CHECK: [[#@LINE+1]]| [[#ODD]]|
      value--;
    else
      value /= 2;
    values[i] = value;
  }
}

int main(void) {
  long page = sysconf(_SC_PAGESIZE);
  char *memory = mmap(0, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  mprotect(memory + page, page, PROT_NONE);
  long *values = (long *)(memory + page) - 512;
  for (int length = 100; length <= 1000; length *= 10) {
    for (int i = 0; i < 512; i++)
      values[i] = i;
    halve(values, length);
  }
}
