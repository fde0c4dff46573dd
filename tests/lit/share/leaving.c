// Counts are exact when the profile is written, or reset, with functions half-way through.
// RUN: %compare_shared --argument=exit --status=3 %s
// RUN: %did_share
// A store goes on counting after a dump, and a write to it saves nothing twice.
// RUN: %compare_shared --modes=plain --argument=dump %s
// RUN: %compare_shared --argument=reset %s
// RUN: %compare_shared --modes=plain --argument=write %s

#include <stdlib.h>

void __llvm_profile_reset_counters(void);
int __llvm_profile_dump(void);
int __llvm_profile_write_file(void);

static char action;
volatile int sink;

static void before(int x) { sink = x; }
static void after(int x) { sink = x % 2 ? sink + 1 : x; }

__attribute__((noinline)) static void act(int i) {
  if (i != 57)
    return;
  switch (action) {
  case 'e':
    exit(3);
  case 'd':
    __llvm_profile_dump();
    break;
  case 'r':
    __llvm_profile_reset_counters();
    break;
  case 'w':
    __llvm_profile_write_file();
  }
}

__attribute__((noinline)) static void descend(int i, int depth) {
  before(i);
  if (depth)
    descend(i, depth - 1);
  else
    act(i);
  after(i);
  before(depth);
}

int main(int count, char **arguments) {
  action = arguments[1][0];
  for (int i = 0; i < 100; i++) {
    before(i);
    descend(i, i % 5);
    after(i);
  }
}
