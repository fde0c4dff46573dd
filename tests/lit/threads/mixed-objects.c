// Objects built without `threads`, and without the plugin, count in the stock counters.

// RUN: %clang_without_threads %frontend -DOTHER=without_threads -c %s -o %t.without-threads.o
// RUN: %clang_builtin %frontend -DOTHER=builtin -fprofile-update=atomic -c %s -o %t.builtin.o
// RUN: %clang_builtin %frontend -DOTHER=relocating -mllvm -runtime-counter-relocation -c %s -o %t.relocating.o
// RUN: %clang_tuned %frontend %s %t.without-threads.o %t.builtin.o %t.relocating.o %runtime -o %t

// RUN: %check --modes merged,pool,store --runs 2 \
// RUN:   tick=400000 builtin=400000 without_threads=20 relocating=20 in_every_object=800040 -- %t threads
// RUN: %check --modes pool builtin=12 without_threads=12 -- %t fork
// RUN: %check --modes pool builtin=11 without_threads=11 -- %t daemon
// RUN: %check builtin=1 without_threads=1 -- %t reset

#include "support.h"

// Every object has a copy, and all of them share one counter.
__attribute__((always_inline)) inline void in_every_object(void) { __asm__ volatile(""); }

#ifdef OTHER

void OTHER(void) { in_every_object(); }

#else

extern inline void in_every_object(void);
void builtin(void), without_threads(void), relocating(void), __llvm_profile_reset_counters(void);
__attribute__((noinline)) void tick(void) { in_every_object(); }

static void *busy(void *unused) {
  repeat(100000, tick);
  repeat(100000, builtin);
  return NULL;
}

static void both(void) { builtin(), without_threads(); }

int main(int argc, char **argv) {
  SCENARIO("threads") {
    pthread_t other = start(busy);
    busy(NULL);
    join(other);
    repeat(10, without_threads);
    repeat(10, relocating);
    return 0;
  }
  repeat(10, both);
  SCENARIO("fork") {
    pid_t child = fork();
    if (child)
      wait_for(child);
  }
  SCENARIO("daemon") ENSURE(daemon(1, 1) == 0);
  SCENARIO("reset") __llvm_profile_reset_counters();
  both();
}

#endif
