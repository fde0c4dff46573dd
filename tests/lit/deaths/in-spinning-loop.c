// Under `eager`, even a loop that touches no memory keeps its count in the file.
// RUN: env INSTRLOWER_OPTIONS=eager %clang -O2 -fprofile-instr-generate %s -o %t
// RUN: rm -f %t.profraw
// RUN: env LLVM_PROFILE_FILE=%t%%c.profraw not --crash %t
// RUN: llvm-profdata show --counts --function=main %t.profraw | FileCheck %s
// CHECK: Block counts: [{{[1-9][0-9]+}}]

#include <sys/time.h>

int main(int count, char **arguments) {
  // It is killed after this much of its own running time.
  setitimer(ITIMER_VIRTUAL, &(struct itimerval){.it_value.tv_usec = 50000}, 0);
  unsigned long state = count;
  for (unsigned long i = 0; i < (unsigned long)count << 50; i++)
    state = state * state + i;
  return state;
}
