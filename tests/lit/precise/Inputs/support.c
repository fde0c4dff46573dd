// What generated programs call. It has no counters, and all of its choices follow from $SEED.
#define _GNU_SOURCE
#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>
#include <setjmp.h>
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { THREADS = 3, STEPS = 400, CHILD_STEPS = 25, MOST_FORKS = 3, MOST_TALLIES = 1 << 16 };

static __thread uint64_t state;
static __thread int steps, guards, is_main;
static __thread jmp_buf buffers[1024];
static int forks, is_parked, is_abrupt, has_jumps;
static sem_t stopped;
static _Atomic uint64_t *tallies;

void tally(int index) { tallies[index]++; }

int pick(int choices) {
  state = state * 6364136223846793005u + 1442695040888963407u;
  return (state >> 33) % choices;
}

// Ends a thread, or the process.
static void stop(void) {
  if (!is_main) {
    int is_cancelled = pick(2) && !getenv("NO_CANCEL");
    is_parked = !is_cancelled;
    sem_post(&stopped);
    if (is_cancelled)
      pthread_cancel(pthread_self());
    for (;;)
      pause();
  }
  switch (pick(5)) {
  case 0: raise(SIGKILL);
  case 1: abort();
  case 2: _exit(0);
  case 3: execl("/bin/true", "true", NULL);
  default: exit(0);
  }
}

// Returns 1 if the caller is to throw.
int may_leave(void) {
  if (!is_abrupt)
    return 0;
  if (--steps <= 0)
    stop();
  if (is_main && pick(60) == 0 && forks++ < MOST_FORKS) {
    if (fork() == 0)
      steps = 1 + pick(CHILD_STEPS);
    else
      wait(NULL);
  }
  if (pick(25) != 0)
    return 0;
  if (has_jumps && guards > 0)
    longjmp(buffers[guards - 1], 1);
  return !has_jumps;
}

// For a destructor, through which no thread can be cancelled.
void may_end(void) {
  if (is_main)
    may_leave();
}

jmp_buf *guard(void) { return &buffers[guards++]; }
void unguard(void) { guards--; }
void use(void *pointer) {}

static void (*round_)(void);

static void *work(void *seed) {
  state = (uintptr_t)seed;
  steps = 1 + pick(STEPS);
  for (int round = 0; round < 8; round++)
    round_();
  sem_post(&stopped);
  return NULL;
}

// Runs `round` on some threads until each has stopped, and then on this one.
void drive(void (*round)(void), int jumps) {
  int file = open("tallies", O_RDWR | O_CREAT, 0600);
  if (ftruncate(file, MOST_TALLIES * sizeof *tallies) != 0)
    abort();
  tallies = mmap(NULL, MOST_TALLIES * sizeof *tallies, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  uintptr_t seed = atoi(getenv("SEED"));
  round_ = round, has_jumps = jumps, is_abrupt = !getenv("CALM");
  sem_init(&stopped, 0, 0);
  for (int index = 1; index < THREADS; index++) {
    pthread_t thread;
    pthread_create(&thread, NULL, work, (void *)(seed * THREADS + index));
    sem_wait(&stopped);
    if (!is_parked)
      pthread_join(thread, NULL);
    is_parked = 0;
  }
  is_main = 1;
  work((void *)(seed * THREADS));
}
