// Counts on two threads, which take turns so that LLVM's shared counters are exact too.
#pragma once
#include "support.h"

COUNTED(tick)

static long asked;

UNCOUNTED static void *tick_on_request(void *unused) {
  for (;;) {
    meet();
    for (long i = 0; i < asked; i++)
      tick();
    meet();
  }
}

// One tick is the caller's, and the rest are those of a thread that lives on.
UNCOUNTED static void ticks(long count) {
  if (!asked)
    expect_at_meeting(2), start(tick_on_request);
  asked = count - 1;
  meet(), meet();
  tick();
}
