// A write saves value profiles, and nothing is saved twice. Each letter of the first argument is
// a step. full-or-read-only-disk.test uses `x`, which runs the next argument, and `W`.

// RUN: %build_only share-O2 -fprofile-generate %s -o %t
// DEFINE: %{targets} = %merge_store && llvm-profdata show --function=call --ic-targets %t.profdata \
// DEFINE:   | FileCheck %s --implicit-check-not=target_ --check-prefix

// RUN: %check_store call=30 -- %t awawb && %{targets}=ALL
// RUN: %check_store call=30 -- sh -c "%t a && %t ab" && %{targets}=ALL
// RUN: %check_store call=30 -- %t aawbbrb && %{targets}=ALL
// ALL: target_a, 20 ]
// ALL: target_b, 10 ]

// LLVM has written its profile when a destructor runs, so a reset there takes nothing back.
// RUN: %check_store call=30 -- %t aabR && %{targets}=ALL

// RUN: %check_store --status=-9 call=20 -- %t awbk && %{targets}=FIRST
// FIRST: target_a, 10 ]

// As in LLVM, a reset keeps the targets, with no count.
// RUN: %check_store call=10 -- %t bra && %{targets}=RESET
// RESET: target_a, 10 ]
// RESET: target_b, 0 ]

// A run that is killed before any write has none, and the writer says so.
// RUN: rm -rf %store && not --crash env INSTRLOWER_STORE=%store %t ak
// RUN: %merge_store 2>&1 | FileCheck %s --check-prefix=WARNING
// RUN: %{targets}=NONE
// WARNING: warning: {{.*}}no value profiles
// NONE: Indirect Call Site Count: 1

#include "support.h"

int __llvm_profile_write_file(void);
void __llvm_profile_reset_counters(void);

COUNTED(target_a)
COUNTED(target_b)

__attribute__((noinline)) void call(void (*volatile target)(void)) { target(); }

static int resets_at_exit;

__attribute__((destructor)) static void at_exit(void) {
  if (resets_at_exit)
    __llvm_profile_reset_counters();
}

int main(int argc, char **argv) {
  char **commands = argv + 2;
  for (char *step = argv[1]; *step; step++) {
    if (*step == 'w')
      ENSURE(__llvm_profile_write_file() == 0);
    else if (*step == 'W')
      ENSURE(__llvm_profile_write_file() == -1);
    else if (*step == 'x')
      ENSURE(system(*commands++) == 0);
    else if (*step == 'r')
      __llvm_profile_reset_counters();
    else if (*step == 'R')
      resets_at_exit = 1;
    else if (*step == 'k')
      raise(SIGKILL);
    else
      for (int i = 0; i < 10; i++)
        call(*step == 'a' ? target_a : target_b);
  }
}
