// RUN: %clang_tuned %frontend %s %runtime -o %t

// RUN: %check --modes pool,store --files 51 tick=5000000 -- %t at-once

// A tool like `ps` can keep a dead process's mappings, and so its file, for a moment.
// There are fewer runs under qemu, which is slow to start.
// RUN: %check --modes pool --files 1..2 \
// RUN:   %if qemu %{ --runs 100 tick=100 %} %else %{ --runs 1000 tick=1000 %} -- %t once

// The child has a file of its own, even in a function that took its bias before the fork.
// RUN: %check --modes pool --files 2 before=1 inlined=3 -- %t fork-once
// RUN: %counts %t.profiles/pool/p-*-1.profraw before=0 inlined=1

// RUN: %check --modes pool before=1000 tick=9000000 -- %t fork
// RUN: %check --modes pool,store --files 1 before=1000 tick=1 -- %t exec
// RUN: %check --modes pool,store before=1000 tick=2 -- %t vfork
// RUN: %check --modes pool before=1000 tick=8000000 -- %t daemon

// Without %c a child inherits the counts so far, as it does with the built-in lowering.
// RUN: %check --modes merged before=2000 tick=9000000 -- %t fork

// A relative pattern keeps its meaning after a change of directory.
// RUN: rm -rf %t.cwd && mkdir -p %t.cwd/elsewhere && cd %t.cwd
// RUN: env LLVM_PROFILE_FILE=out/p%%c.profraw %t move elsewhere
// RUN: %counts out tick=4000000

// Two builds never share a file, even where their records agree and they have no build ID.
// RUN: %clang_tuned %frontend -DSTATUS=7 -Wl,--build-id=none %s %runtime -o %t.seven
// RUN: %clang_tuned %frontend -DSTATUS=9 -Wl,--build-id=none %s %runtime -o %t.nine
// RUN: %check --modes merged-pool,store --files 2 --status 7 tick=3 -- sh -c "%t.seven once; %t.nine once; %t.seven once"

#include "support.h"

COUNTED(before)
COUNTED(tick)
__attribute__((always_inline)) void inlined(void) { __asm__ volatile(""); }

static void *tick_a_million(void *unused) {
  repeat(1000000, tick);
  return NULL;
}

static void *tick_once(void *unused) {
  tick();
  return NULL;
}

static void *count_before_and_sleep(void *unused) {
  repeat(500, before);
  meet();
  sleep_forever();
  return NULL;
}

static void count_before(void) {
  expect_at_meeting(2);
  start(count_before_and_sleep);
  meet();
  repeat(500, before);
}

static void tick_on_threads(int count) {
  pthread_t threads[count];
  for (int i = 1; i < count; i++)
    threads[i] = start(tick_a_million);
  tick_a_million(NULL);
  for (int i = 1; i < count; i++)
    join(threads[i]);
}

static void *nothing(void *unused) { return NULL; }
static void *start_threads_forever(void *unused) {
  for (;;)
    join(start(nothing));
}

int main(int argc, char **argv) {
  SCENARIO("once") tick();
  SCENARIO("busy") tick_on_threads(4);
  SCENARIO("move") ENSURE(chdir(argv[2]) == 0), tick_on_threads(4);

  // Each copy says that it has a file, and counts once its input ends.
  SCENARIO("one-of-many") {
    char byte = 0;
    ENSURE(write(1, &byte, 1) == 1 && read(0, &byte, 1) == 0);
    repeat(100000, tick);
  }
  SCENARIO("at-once") {
    int go[2], ready[2];
    pid_t children[50];
    ENSURE(pipe2(go, O_CLOEXEC) == 0 && pipe2(ready, O_CLOEXEC) == 0);
    for (int i = 0; i < 50; i++)
      if ((children[i] = vfork()) == 0) {
        dup2(go[0], 0);
        dup2(ready[1], 1);
        execl(argv[0], argv[0], "one-of-many", NULL);
        _exit(1);
      }
    char byte;
    for (int i = 0; i < 50; i++)
      ENSURE(read(ready[0], &byte, 1) == 1);
    close(go[1]);
    for (int i = 0; i < 50; i++)
      wait_for(children[i]);
  }

  SCENARIO("fork-once") {
    before();
    inlined();
    pid_t child = fork();
    inlined();
    if (child)
      wait_for(child);
  }
  SCENARIO("fork") {
    count_before();
    pid_t child = fork();
    tick_on_threads(child ? 4 : 5);
    if (child)
      wait_for(child);
  }
  SCENARIO("exec") {
    repeat(1000, before);
    execl(argv[0], argv[0], "once", NULL);
    return 1;
  }
  SCENARIO("vfork") {
    count_before();
    pid_t child = vfork();
    if (child == 0) {
      tick();
      execl(argv[0], argv[0], "once", NULL);
      _exit(1);
    }
    wait_for(child);
  }
  SCENARIO("daemon") {
    count_before();
    ENSURE(daemon(1, 1) == 0);
    // Only the test's pipe stays open, out of the way, for it to wait on.
    dup2(1, 100);
    for (int descriptor = 0; descriptor < 100; descriptor++)
      close(descriptor);
    pid_t rival = vfork();
    if (rival == 0) {
      execl(argv[0], argv[0], "busy", NULL);
      _exit(1);
    }
    tick_on_threads(3);
    wait_for(rival);
    for (int descriptor = 0; descriptor < 8; descriptor++)
      ENSURE(open("/dev/null", O_RDONLY) == descriptor);
    tick_a_million(NULL);
    raise(SIGKILL);
  }
  SCENARIO("fork-while-threads-start") {
    start(start_threads_forever);
    for (int i = 0; i < 20; i++) {
      pid_t child = fork();
      if (child == 0) {
        join(start(tick_once));
        _exit(0);
      }
      wait_for(child);
    }
  }
#ifdef STATUS
  return STATUS;
#endif
}
