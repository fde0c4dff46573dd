// Two builds with the same names and sizes are kept apart, even if no build ID tells them apart.

// DEFINE: %{both} = %check_store tick=30 -- sh -c "%t.for && %t.while && %t.while" && \
// DEFINE:   %merge_store && llvm-profdata show --function=main --counts %t.profdata | FileCheck %s

// RUN: %build_only share-O2 -Wl,--build-id=none '-DLOOP=for (; n--;)' %s -o %t.for
// RUN: %build_only share-O2 -Wl,--build-id=none '-DLOOP=while (n--)' %s -o %t.while
// RUN: %{both}

// RUN: %build_only threads-O0 -Wl,--build-id=0x0123abcd '-DLOOP=for (; n--;)' %s -o %t.for
// RUN: %build_only threads-O0 -Wl,--build-id=0x0123abcd '-DLOOP=while (n--)' %s -o %t.while
// RUN: %{both}

// The kind of loop is part of a function's hash, so there are two records.
// CHECK-DAG: Block counts: [10]
// CHECK-DAG: Block counts: [20]

#include "support.h"

COUNTED(tick)

int main(void) {
  volatile int n = 10;
  LOOP tick();
}
