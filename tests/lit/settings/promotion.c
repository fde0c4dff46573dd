// DEFINE: %{clang} = env INSTRLOWER_LOG=debug %clang -O2 -fprofile-instr-generate -c %s -o %t.o

// RUN: %{clang} 2>&1 | FileCheck %s --check-prefix=WHOLE
// RUN: %{clang} -mllvm -do-counter-promotion -mllvm -max-counter-promotions-per-loop=2 2>&1 \
// RUN:   | FileCheck %s --check-prefix=WHOLE
// WHOLE: promoted loop 1 of total

// RUN: %{clang} -mllvm -iterative-counter-promotion=false 2>&1 | FileCheck %s --check-prefix=INNER
// RUN: %{clang} -mllvm -max-counter-promotions-per-loop=1 2>&1 | FileCheck %s --check-prefix=INNER
// INNER: did not promote loop 1 of total: the host's settings forbid it
// INNER: promoted loop 2 of total

// RUN: %{clang} -mllvm -do-counter-promotion=false 2>&1 \
// RUN:   | FileCheck %s --check-prefix=NONE --implicit-check-not='promoted loop'
// NONE: did not promote loop 2 of total: the host's settings forbid it

// RUN: %{clang} -mllvm -max-counter-promotions=1 -mllvm -speculative-counter-promotion-max-exiting=1 \
// RUN:   -mllvm -speculative-counter-promotion-to-loop -mllvm -skip-ret-exit-block=false 2>&1 \
// RUN:   | FileCheck %s --check-prefix=IDLE
// IDLE: warning: {{.*}} the setting -max-counter-promotions has no effect
// IDLE: warning: {{.*}} the setting -speculative-counter-promotion-max-exiting has no effect
// IDLE: warning: {{.*}} the setting -speculative-counter-promotion-to-loop has no effect
// IDLE: warning: {{.*}} the setting -skip-ret-exit-block has no effect

int total(int (*rows)[100], int count) {
  int sum = 0;
  for (int row = 0; row < count; row++)
    for (int column = 0; column < 100; column++)
      sum += rows[row][column];
  return sum;
}
