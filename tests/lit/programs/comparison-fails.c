// The comparison that other tests rely on notices one count too many, and a plugin that did nothing.
// DEFINE: %{flags} = --levels=0 -fprofile-instr-generate -DROUNDS=7 %s

// RUN: not %compare %{flags} --ours=-DROUNDS=8 2>&1 | FileCheck %s --check-prefix=COUNT
// COUNT:      -7
// COUNT-NEXT: +8

// RUN: not %python %inputs/compare.py --work=%t %{flags} 2>&1 | FileCheck %s --check-prefix=IDLE
// IDLE: lowered 0 of 2 counters

int main(void) {
  for (int i = 0; i < ROUNDS; i++)
    ;
}
