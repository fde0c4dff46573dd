// The program's own fork handlers, which are older than the runtime's, run between those.

// RUN: %build_three_ways %s
// DEFINE: %{merged} = %like_llvm --patterns env/p%%m.profraw,env/p%%m%%c.profraw

// The forking thread waits for a mutex whose holder writes the profile, or exits.
// RUN: %{merged} env=100 -- dump-with-mutex
// RUN: %{merged} env=100 -- exit-with-mutex

// RUN: %{merged} env=100 -- unblock-in-child
// RUN: %{merged} env=100 -- block-in-parent

#include "ticks.h"

int __llvm_profile_dump(void);

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static volatile int is_watching, is_forking;
static sigset_t term;

UNCOUNTED static void lock(void) { is_forking = 1, pthread_mutex_lock(&mutex); }
UNCOUNTED static void unlock(void) { pthread_mutex_unlock(&mutex); }
UNCOUNTED static void block(void) { pthread_sigmask(SIG_BLOCK, &term, NULL); }
UNCOUNTED static void unblock(void) { pthread_sigmask(SIG_UNBLOCK, &term, NULL); }

UNCOUNTED static int is_blocked(void) {
  sigset_t mask;
  pthread_sigmask(SIG_BLOCK, NULL, &mask);
  return sigismember(&mask, SIGTERM);
}

UNCOUNTED static void early(int argc, char **argv) {
  SCENARIO("unblock-in-child") pthread_atfork(NULL, NULL, unblock);
  SCENARIO("block-in-parent") pthread_atfork(NULL, block, NULL);
  if (strstr(argv[1], "mutex"))
    pthread_atfork(lock, unlock, unlock);
}
__attribute__((section(".preinit_array"), used)) static void (*preinit)(int, char **) = early;

static void *fork_once(void *unused) {
  pid_t child = fork();
  if (child == 0)
    _exit(is_blocked());
  wait_for(child);
  return NULL;
}

// A deadlocked thread may have every signal blocked, but this one has not.
static void *watch(void *unused) { return is_watching = 1, sleep(60), raise(SIGKILL), NULL; }

int main(int argc, char **argv) {
  ticks(100);
  sigaddset(&term, SIGTERM);
  SCENARIO("unblock-in-child") return block(), fork_once(NULL), !is_blocked();
  SCENARIO("block-in-parent") return fork_once(NULL), !is_blocked();

  start(watch);
  while (!is_watching)
    usleep(100);
  pthread_mutex_lock(&mutex);
  pthread_t forker = start(fork_once);
  while (!is_forking)
    usleep(100);
  SCENARIO("exit-with-mutex") exit(0);
  ENSURE(__llvm_profile_dump() == 0);
  unlock();
  join(forker);
}
