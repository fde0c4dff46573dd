// A loop that is left through a fault handler loses what it held in registers.
// RUN: %build_default && %report %%m 0 | FileCheck %s --match-full-lines --check-prefix=LOST
// RUN: %build_threads && %report %%m 0 | FileCheck %s --match-full-lines --check-prefix=LOST
// RUN: %build_builtin && %report %%m 0 | FileCheck %s --match-full-lines
// RUN: %build_eager && %report %%m 0 | FileCheck %s --match-full-lines
// RUN: %if llvm21-or-later %{ %build_default -fprofile-continuous && %report %%m%%c 0 | FileCheck %s --match-full-lines %}
// LOST: 0 turn
// CHECK: 51 turn

#include <setjmp.h>
#include <signal.h>

sigjmp_buf recovery;
volatile int cell, *cells[100];

void recover(int signal) { siglongjmp(recovery, 1); }

__attribute__((noinline)) void fill(int length) {
  for (int i = 0; i < length; i++)
    *cells[i] = i; // @turn
}

int main(int argc, char **argv) {
  for (int i = 0; i < 50; i++)
    cells[i] = &cell;
  signal(SIGSEGV, recover);
  if (!sigsetjmp(recovery, 1))
    fill(99 + argc);
}
