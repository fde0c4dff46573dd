// Three threads that each do something that the others do not. With an argument, the program resets
// its counters after the first two. With KILLED in the environment, it ends by SIGKILL.
#include "support.h"

void __llvm_profile_reset_counters(void);

COUNTED(first)
COUNTED(second)
COUNTED(third)
COUNTED(never)

static volatile int sink;

__attribute__((noinline)) void decide(int a, int b) {
  if (a && b)
    sink = 1;
}

__attribute__((noinline)) void call(void (*target)(void)) { target(); }

__attribute__((noinline)) void turn(int number) {
  void (*volatile targets[])(void) = {first, second, third};
  for (int i = 0; i < 100 * (number + 1); i++)
    call(targets[number]);
  decide(number > 0, number > 1);
}

static int turns;

static void *take_turn(void *unused) {
  turn(turns++);
  meet();
  sleep_forever();
  return NULL;
}

int main(int argc, char **argv) {
  expect_at_meeting(2);
  for (int i = 0; i < 3; i++) {
    if (i == 2 && argc > 1)
      __llvm_profile_reset_counters();
    start(take_turn);
    meet();
  }
  // This is not the first time that it runs, though it is on this thread.
  if (argc == 1)
    decide(0, 0);
  if (getenv("KILLED"))
    raise(SIGKILL);
}
