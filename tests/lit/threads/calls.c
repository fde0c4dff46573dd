// The stock runtime's functions see every thread's counts.

// RUN: %clang_tuned %frontend %s %runtime -o %t

// RUN: %check tick=111 -- %t write-file
// RUN: %check --modes merged,pool,store tick=111 -- %t dump

// Reset takes back only this run's counts.
// RUN: %check --modes merged,pool,store --runs 3 tick=330 -- %t reset
// RUN: %check --modes merged,pool,store --runs 3 tick=330 -- %t write-buffer-then-reset
// RUN: %check --modes merged --runs 2 tick=222 -- %t reset-while-running
// In a file, that holds only where an update is one instruction: see docs/compatibility.md.
// RUN: %if x86-64 %{ %check --modes store --runs 2 tick=222 -- %t reset-while-running %}

// The buffer has only this run's counts, and taking it moves nothing.
// RUN: %check tick=221 -- %t write-buffer %t.buffer
// RUN: %counts %t.buffer tick=111
// RUN: %check --modes pool,store --runs 2 tick=442 -- %t write-buffer %t.buffer
// RUN: %counts %t.buffer tick=111

// RUN: rm -rf %t.set && mkdir -p %t.set/plain && cd %t.set
// RUN: %t set-filename plain/p.profraw
// RUN: %counts plain --files 1 tick=111
// RUN: not --crash %t set-filename pool/p%%c.profraw kill
// RUN: %counts pool tick=111
// RUN: %t set-filename-late late/p%%c.profraw 2>&1 | FileCheck %s
// RUN: %counts late tick=221
// CHECK: instrlower: warning: {{.*}}late/p-{{.*}}: threads were counting before %c was set

// Like the stock runtime, it keeps the first pattern with %c.
// RUN: %check --modes pool tick=111 -- %t set-filename ignored.profraw

// A program that defines __llvm_profile_runtime gets no write but its own.
// RUN: %clang_tuned %frontend -DWRITES_ITSELF %s %runtime -o %t.itself
// RUN: %check --modes plain tick=111 -- %t.itself write-itself

#include "support.h"
#include <stdint.h>

int __llvm_profile_write_file(void), __llvm_profile_dump(void), __llvm_profile_write_buffer(char *);
void __llvm_profile_reset_counters(void), __llvm_profile_set_filename(const char *);
void __llvm_profile_initialize_file(void);
uint64_t __llvm_profile_get_size_for_buffer(void);

#ifdef WRITES_ITSELF
int __llvm_profile_runtime;
#endif

COUNTED(tick)
COUNTED(spin)

static void *tick_on_request(void *unused) {
  for (;;)
    meet(), repeat(100, tick), meet();
}

static void *tick_once(void *unused) {
  tick();
  return NULL;
}

// 100 on a thread that lives on, and 10 here.
static void tick_110(void) { meet(), repeat(10, tick), meet(); }

static void tick_111(void) {
  expect_at_meeting(2);
  start(tick_on_request);
  tick_110();
  join(start(tick_once));
}

static volatile long spins, spin_limit = 1L << 62;
static void *spin_until_limit(void *unused) {
  for (; spins < spin_limit; spins++)
    spin();
  return NULL;
}

static void write_buffer(const char *path) {
  size_t size = __llvm_profile_get_size_for_buffer();
  char *misaligned = (char *)malloc(size + 1) + 1;
  ENSURE(__llvm_profile_write_buffer(misaligned) == 0);
  ENSURE(write(creat(path, 0666), misaligned, size) == size);
}

int main(int argc, char **argv) {
  SCENARIO("set-filename") {
    tick();
    __llvm_profile_set_filename(argv[2]);
    expect_at_meeting(2);
    start(tick_on_request);
    tick_110();
    return argc > 3 ? raise(SIGKILL) : 0;
  }

  tick_111();
  SCENARIO("write-file") _exit(__llvm_profile_write_file());
  SCENARIO("dump") _exit(__llvm_profile_dump());
  SCENARIO("write-itself") {
    __llvm_profile_initialize_file();
    return __llvm_profile_write_file();
  }
  SCENARIO("reset-while-running") {
    pthread_t spinner = start(spin_until_limit);
    while (spins < 20000000)
      usleep(100);
    long before = spins;
    __llvm_profile_reset_counters();
    spin_limit = 0;
    join(spinner);
    printf("spin=0..%ld\n", spins - before);
    tick();
  }
  SCENARIO("reset") __llvm_profile_reset_counters();
  SCENARIO("write-buffer") write_buffer(argv[2]);
  SCENARIO("write-buffer-then-reset") write_buffer("/dev/null"), __llvm_profile_reset_counters();
  SCENARIO("set-filename-late") __llvm_profile_set_filename(argv[2]);
  tick_110();
}
