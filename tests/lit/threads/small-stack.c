// A thread's first count takes less than 1 KiB of its stack, even while other threads claim too.

// RUN: %clang_tuned %frontend %s %runtime -o %t
// RUN: %check tick=16 -- %t
// RUN: %clang_tuned %frontend -O0 %s %runtime -o %t.unoptimised
// RUN: %check tick=16 -- %t.unoptimised

// Valgrind is told of the runtime's own stack.
// RUN: %if valgrind %{ %check tick=16 -- valgrind --quiet --error-exitcode=1 %t unmeasured %}

#include "support.h"
#include <ucontext.h>

COUNTED(tick)

enum { THREADS = 16, STACK_SIZE = 1 << 14, UNTOUCHED = 0xa5 };
static int measures;

UNCOUNTED static void *tick_on_a_fiber(void *unused) {
  meet();
  if (measures) {
    unsigned char *stack = memset(malloc(STACK_SIZE), UNTOUCHED, STACK_SIZE);
    ucontext_t thread, fiber;
    getcontext(&fiber);
    fiber.uc_stack = (stack_t){.ss_sp = stack, .ss_size = STACK_SIZE};
    fiber.uc_link = &thread;
    makecontext(&fiber, tick, 0);
    swapcontext(&thread, &fiber);
    for (int i = 0; i < STACK_SIZE - 1024; i++)
      ENSURE(stack[i] == UNTOUCHED);
  } else {
    tick();
  }
  meet();
  return NULL;
}

int main(int argc, char **argv) {
  measures = argc == 1;
  pthread_t threads[THREADS];
  expect_at_meeting(THREADS);
  for (int i = 0; i < THREADS; i++)
    threads[i] = start(tick_on_a_fiber);
  for (int i = 0; i < THREADS; i++)
    join(threads[i]);
}
