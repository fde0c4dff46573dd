// RUN: %clang_tuned %frontend -fprofile-update=atomic %s %runtime -o %t.tuned
// RUN: %clang_eager %frontend %s %runtime -o %t.eager

// One file for each thread that runs at the same time, and one for main.
// RUN: %check --files 3 tick=4000000 scan=2,4000000,1000000 -- %t.tuned busy 2 2000000
// RUN: %check --files 3 tick=4000000 scan=2,4000000,1000000 -- %t.eager busy 2 2000000
// RUN: %check --files 65 tick=12800000 scan=64,12800000,3200000 -- %t.tuned busy 64 200000
// RUN: %check --files 65 tick=12800000 scan=64,12800000,3200000 -- %t.eager busy 64 200000

// The kernel may still know a thread for a moment after it has been joined.
// qemu gets slower with each thread that it has run, so it is given fewer.
// RUN: %check --files 2..200 \
// RUN:   %if qemu %{ tick=3000 -- %t.tuned short 1000 %} %else %{ tick=30000 -- %t.tuned short 10000 %}
// RUN: %check --files 302..500 tick=3900 -- %t.tuned short-beside-sleepers

// RUN: %check tick=24 -- %t.tuned asleep-at-exit
// RUN: %check tick=6 spin=2..1000000000000 -- %t.tuned running-at-exit

// With large pages, qemu never wakes a thread that joins main.
// RUN: %if !qemu-large-pages %{ %check tick=24 -- %t.tuned main-ends-first %}

#include "support.h"

COUNTED(tick)
COUNTED(spin)

static long rounds;
static volatile long sink;

__attribute__((noinline)) void scan(long count) {
  long sum = 0;
  for (long i = 0; i < count; i++)
    if (i % 4 == 0)
      sum += i;
  sink = sum;
}

static void *busy(void *unused) {
  meet();
  repeat(rounds, tick);
  scan(rounds);
  return NULL;
}

static void *brief(void *unused) {
  repeat(3, tick);
  return NULL;
}

static void four_brief_threads(void) {
  pthread_t threads[] = {start(brief), start(brief), start(brief), start(brief)};
  for (int i = 0; i < 4; i++)
    join(threads[i]);
}

static void *sleeper(void *unused) {
  repeat(3, tick);
  meet();
  sleep_forever();
  return NULL;
}

static void *spinner(void *unused) {
  repeat(3, tick);
  spin();
  meet();
  for (;;)
    spin();
}

static pthread_t main_thread;
static void *outlive_main(void *unused) {
  join(main_thread);
  repeat(2, four_brief_threads);
  return NULL;
}

static void start_and_meet(int threads, void *(*body)(void *)) {
  expect_at_meeting(threads + 1);
  while (threads--)
    start(body);
  meet();
}

int main(int argc, char **argv) {
  SCENARIO("busy") {
    pthread_t threads[64];
    int count = atoi(argv[2]);
    rounds = atol(argv[3]);
    expect_at_meeting(count);
    for (int i = 0; i < count; i++)
      threads[i] = start(busy);
    for (int i = 0; i < count; i++)
      join(threads[i]);
  }
  SCENARIO("short") {
    long threads = atol(argv[2]);
    four_brief_threads();
    long pages_before = mapped_pages();
    repeat(threads / 4 - 1, four_brief_threads);
    ENSURE(mapped_pages() < pages_before + threads);
  }
  SCENARIO("short-beside-sleepers") {
    start_and_meet(300, sleeper);
    repeat(250, four_brief_threads);
  }
  SCENARIO("asleep-at-exit") start_and_meet(8, sleeper);
  SCENARIO("running-at-exit") start_and_meet(2, spinner);
  SCENARIO("main-ends-first") {
    main_thread = pthread_self();
    start(outlive_main);
    pthread_exit(NULL);
  }
}
