// 100 SIGKILLs at random moments. See Inputs/kill_often.py.

// RUN: %clang_eager %frontend %s %runtime -o %t.eager
// RUN: %python %S/Inputs/kill_often.py %t.eager %t.killed

// Between calls, the tuned code has stored its counts too.
// RUN: %clang_tuned %frontend %s %runtime -o %t.tuned
// RUN: %check --modes pool,store --status=-9 --runs 2 tick=10000 -- %t.tuned
// RUN: %check --modes pool,store --status=-9 --runs 2 tick=10000 -- %t.eager

#include "support.h"
#include <sys/mman.h>

COUNTED(tick)

// A megabyte of counters, so that making a file takes long enough to be interrupted.
__asm__(".pushsection __llvm_prf_cnts, \"aw\"\n .zero 1 << 20\n .popsection");

// For each thread, how many calls it has begun and finished. A file keeps them across kills.
static volatile struct { long begun, finished; } *truth;
static _Atomic int threads;

static void *tick_forever(void *unused) {
  for (int me = threads++;;) {
    truth[me].begun++;
    tick();
    truth[me].finished++;
  }
}

static void *tick_and_sleep(void *unused) {
  repeat(1000, tick);
  meet();
  sleep_forever();
  return NULL;
}

int main(int argc, char **argv) {
  if (argc == 1) {
    expect_at_meeting(6);
    for (int i = 0; i < 5; i++)
      start(tick_and_sleep);
    meet();
    raise(SIGKILL);
  }
  truth = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED, open(argv[1], O_RDWR), 0);
  start(tick_forever);
  start(tick_forever);
  tick_forever(NULL);
}
