// The counters are exact, but llvm-cov takes a call that never returned to have done so.
// RUN: %build_builtin && %report %%m%%c 137 | FileCheck %s --match-full-lines
// RUN: %build_default && %report %%m%%c 137 | FileCheck %s --match-full-lines
// RUN: %build_eager && %report %%m%%c 137 | FileCheck %s --match-full-lines
// RUN: %build_threads && %report %%m%%c 137 | FileCheck %s --match-full-lines
// RUN: %if llvm21-or-later %{ %build_default -fprofile-continuous && %report %%m%%c 137 | FileCheck %s --match-full-lines %}
// CHECK: 5 served
// CHECK: 1 shutdown

#include <signal.h>

volatile int requests;

void serve(void) {
  requests++; // @served
}

int main(void) {
  while (requests < 5)
    serve();
  raise(SIGKILL);
  requests = 0; // @shutdown
}
