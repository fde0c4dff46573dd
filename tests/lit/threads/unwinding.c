// A sampling profiler may unwind at any instruction of a thread's first count. The trap flag stops
// at each.

// REQUIRES: x86-64
// RUN: %clang_tuned %frontend %s %runtime -o %t
// RUN: %check leaf=1 -- %t
// RUN: %clang_tuned %frontend -O0 %s %runtime -o %t
// RUN: %check --modes plain leaf=1 -- %t
// RUN: %clang_tuned %frontend -DLIBRARY -fPIC -shared %s %runtime -o %t.so
// RUN: %clang_builtin -DPROGRAM %s %t.so -o %t
// RUN: %check --modes plain leaf=1 -- %t

#ifndef PROGRAM

// Its array is in the red zone.
__attribute__((noinline)) long leaf(long first) {
  volatile long numbers[4] = {first, 2, 3, 4};
  return numbers[0] + numbers[3];
}

#endif
#ifndef LIBRARY

#include "support.h"
#include <execinfo.h>

long leaf(long);
static void *outermost;
static volatile long steps;

UNCOUNTED static void *last_frame(void) {
  void *frames[64];
  return frames[backtrace(frames, 64) - 1];
}

UNCOUNTED static void sample(int signal) {
  ENSURE(last_frame() == outermost);
  steps++;
}

// Functions of their own keep the unwind tables right while the flags are on the stack.
void start_stepping(void), stop_stepping(void);
__asm__(".macro change_flags name, operation, bits\n"
        "\\name: .cfi_startproc\n pushfq\n .cfi_adjust_cfa_offset 8\n \\operation $\\bits, (%rsp)\n"
        "popfq\n .cfi_adjust_cfa_offset -8\n ret\n .cfi_endproc\n .endm\n"
        ".pushsection .text\n"
        "change_flags start_stepping, orq, 0x100\n"
        "change_flags stop_stepping, andq, ~0x100\n"
        ".popsection");

UNCOUNTED static void *step_through_leaf(void *unused) {
  outermost = last_frame();
  start_stepping();
  long sum = leaf(steps > 0);
  stop_stepping();
  ENSURE(sum == 5 && steps > 300);
  return NULL;
}

UNCOUNTED int main(void) {
  signal(SIGTRAP, sample);
  join(start(step_through_leaf));
}

#endif
