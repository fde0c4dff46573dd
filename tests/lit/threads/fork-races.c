// One thread forks while another is inside the runtime.

// qemu itself deadlocks when a thread forks while others map memory.
// UNSUPPORTED: qemu

// RUN: %clang_tuned %frontend -DLIBRARY -fPIC -shared %s %runtime -o %t.so
// RUN: %build_three_ways %s
// RUN: %check --modes merged,pool,store work=1000 -- %t.threads unload %t.so

// Each child inherits exact counts, however far a gather had got.
// RUN: %check --modes merged -- %t.threads gather
// RUN: %check --modes merged -- %t.share gather

// Each child gets the lock and a file of its own, however far a write or a reset had got.
// RUN: %check --modes pool,store tick=200 -- %t.threads write-and-reset

// So does a fork handler that precedes the runtime's.
// RUN: %check --modes pool,store tick=3 -- %t.threads write-in-handler

// A child that is born while its parent exits keeps its counts.
// RUN: %check --modes store tick=2 -- %t.threads exit

#ifdef LIBRARY

void work(void) {}

#else

#include "support.h"
#include <dlfcn.h>
#include <stdatomic.h>
#include <stdint.h>

int __llvm_profile_write_file(void);
void __llvm_profile_reset_counters(void);
uint64_t *__llvm_profile_begin_counters(void), *__llvm_profile_end_counters(void);

COUNTED(tick)

// These make a gather long. All of their counters are equal whenever one starts.
#define TIMES_8(x) x x x x x x x x
static volatile int yes = 1;
__attribute__((noinline)) void branches(void) { TIMES_8(TIMES_8(TIMES_8(if (yes) yes = 1;))) }

static atomic_int is_done, is_counting;
static atomic_long rounds;

UNCOUNTED static void fork_and_wait(void (*in_child)(void)) {
  pid_t child = fork();
  if (child == 0)
    in_child(), _exit(0);
  wait_for(child);
}

UNCOUNTED static void nothing(void) {}

UNCOUNTED static void *fork_until_done(void *unused) {
  while (!is_done)
    fork_and_wait(nothing);
  return NULL;
}

UNCOUNTED static void *gather_until_done(void *unused) {
  while (!is_done) {
    is_counting = 1, branches(), rounds++, is_counting = 0;
    __llvm_profile_begin_counters();
  }
  return NULL;
}

UNCOUNTED static void check_counts(void) {
  int exact = 0;
  for (uint64_t *counter = __llvm_profile_begin_counters(); counter < __llvm_profile_end_counters();)
    exact += *counter++ == rounds;
  ENSURE(is_counting || exact > 512);
}

UNCOUNTED static void *write_until_done(void *unused) {
  while (!is_done)
    __llvm_profile_write_file(), __llvm_profile_reset_counters(), rounds++;
  return NULL;
}

UNCOUNTED static void write_file(void) { ENSURE(__llvm_profile_write_file() == 0); }
UNCOUNTED static void tick_and_write(void) { tick(), write_file(); }

UNCOUNTED static void *fork_and_tick(void *unused) {
  if (fork() == 0)
    tick(), _exit(0);
  meet();
  return NULL;
}

// The runtime's fork handler precedes the first of these, and its last exit handler the second.
UNCOUNTED static void let_exit_begin(void) { meet(), meet(); }
UNCOUNTED static void let_fork_end(int status, void *unused) { meet(), meet(); }

UNCOUNTED static void early(int argc, char **argv) {
  SCENARIO("exit") pthread_atfork(let_exit_begin, NULL, NULL), on_exit(let_fork_end, NULL);
  SCENARIO("write-in-handler") pthread_atfork(NULL, NULL, write_file);
}
__attribute__((section(".preinit_array"), used)) static void (*preinit)(int, char **) = early;

// A deadlocked thread may have every signal blocked, but this one has not.
UNCOUNTED static void *watch(void *unused) { return sleep(200), kill(0, SIGKILL), NULL; }

UNCOUNTED static void fork_beside(void *(*body)(void *), int times, void (*in_child)(void)) {
  pthread_t other = start(body);
  while (times--) {
    for (long last = rounds; rounds == last;)
      usleep(10);
    fork_and_wait(in_child);
  }
  is_done = 1;
  join(other);
}

UNCOUNTED int main(int argc, char **argv) {
  ENSURE(setpgid(0, 0) == 0);
  start(watch);
  SCENARIO("gather") fork_beside(gather_until_done, 300, check_counts), printf("branches=%ld\n", rounds);
  SCENARIO("write-and-reset") fork_beside(write_until_done, 200, tick_and_write);
  SCENARIO("write-in-handler") fork_beside(write_until_done, 3, tick_and_write);
  SCENARIO("exit") tick(), expect_at_meeting(2), start(fork_and_tick), meet();
  SCENARIO("unload") {
    pthread_t forker = start(fork_until_done);
    for (int i = 0; i < 1000; i++) {
      void *library = dlopen(argv[2], RTLD_NOW);
      ((void (*)(void))dlsym(library, "work"))();
      dlclose(library);
    }
    is_done = 1;
    join(forker);
  }
}

#endif
