// Under %c, a function that forks is entered once and left twice.
// RUN: %build_builtin && %report %%m%%c 0 | FileCheck %s --match-full-lines
// RUN: %build_default && %report %%m%%c 0 | FileCheck %s --match-full-lines
// RUN: %build_eager && %report %%m%%c 0 | FileCheck %s --match-full-lines
// RUN: %build_threads && %report %%m%%c 0 | FileCheck %s --match-full-lines
// RUN: %if llvm21-or-later %{ %build_default -fprofile-continuous && %report %%m%%c 0 | FileCheck %s --match-full-lines %}
// CHECK: 1 before
// CHECK: 2 both
// CHECK: 18.4E neither

// Without it nothing wraps, but the child repeats its parent's counts.
// RUN: %build_default && %report %%p 0 | FileCheck %s --match-full-lines --check-prefix=APART
// RUN: %build_threads && %report %%p 0 | FileCheck %s --match-full-lines --check-prefix=APART
// APART: 2 before
// APART: 2 both
// APART: 0 neither

#include <sys/wait.h>
#include <unistd.h>

volatile int outcome;

int main(void) {
  int child = fork(); // @before
  wait(NULL);
  if (child != -1)
    outcome = 1; // @both
  else
    outcome = 2; // @neither
}
