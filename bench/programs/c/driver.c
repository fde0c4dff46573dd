// Calls the functions of a generated unit, for bench/store.py. It is not instrumented itself.
//
//   touch CALLS SEED                 calls that many different functions, chosen at random
//   crowd PROCESSES THREADS          prints the cost of a thread, once each process has THREADS
//   spread THREADS CALLS exit|_exit  each thread makes CALLS, and is still alive at the end
//   fork CALLS exit|_exit            makes CALLS, and prints the cost of a child
//
// One thread counts at a time, so that LLVM's plain counters are exact. Times are in seconds.
#define _GNU_SOURCE
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <spawn.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "harness.h"

enum { MAX_FUNCTIONS = 20000, SAMPLES = 15, STACK_BYTES = 256 << 10 };

extern int (*const functions[])(int, int *);
extern const int function_count;

static uint64_t seed;
static int calls_in_thread = 1;
static double first_call, calls_done;
static sem_t started;

void fail(const char *message) {
  fprintf(stderr, "%s\n", message);
  exit(1);
}

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec + time.tv_nsec * 1e-9;
}

static int compare(const void *left, const void *right) {
  double a = *(const double *)left, b = *(const double *)right;
  return (a > b) - (a < b);
}

static double median(double samples[SAMPLES]) {
  qsort(samples, SAMPLES, sizeof *samples, compare);
  return samples[SAMPLES / 2];
}

// Floyd's sampling, whose cost follows the number of calls.
static void touch(int calls) {
  static int memory[MAX_FUNCTIONS];
  static unsigned char chosen[MAX_FUNCTIONS / 8];
  if (calls > function_count) fail("there are not that many functions");
  memset(chosen, 0, sizeof chosen);
  for (int last = function_count - calls; last < function_count; last++) {
    int n = next_random(&seed) % (last + 1);
    if (chosen[n / 8] >> n % 8 & 1) n = last;
    chosen[n / 8] |= 1 << n % 8;
    // Given an even number, no function calls another.
    functions[n](next_random(&seed) & 6, memory);
  }
}

static void *run_thread(void *unused) {
  first_call = now();
  touch(calls_in_thread);
  calls_done = now();
  sem_post(&started);
  for (;;) pause();
}

static void start_threads(int count) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, STACK_BYTES);
  for (pthread_t thread; count; count--) {
    if (pthread_create(&thread, &attributes, run_thread, NULL)) fail("cannot start a thread");
    sem_wait(&started);
  }
}

static void await(pid_t child) {
  int status;
  if (child < 0 || waitpid(child, &status, 0) < 0 || status) fail("a child failed");
}

// Otherwise the time that another processor takes to wake up would hide the runtime's.
static void stay_on_this_processor(void) {
  cpu_set_t set;
  CPU_ZERO(&set);
  CPU_SET(sched_getcpu(), &set);
  if (sched_setaffinity(0, sizeof set, &set)) fail("cannot keep to one processor");
}

// Each process starts the next, and keeps its threads until that has ended.
static void crowd(char **argv) {
  start_threads(atoi(argv[3]));
  int others = atoi(argv[2]) - 1;
  if (others > 0) {
    char text[16];
    snprintf(text, sizeof text, "%d", others);
    argv[2] = text;
    pid_t child;
    if (posix_spawn(&child, argv[0], NULL, NULL, argv, environ)) fail("cannot start a process");
    await(child);
    return;
  }
  stay_on_this_processor();
  double whole[SAMPLES], call[SAMPLES];
  for (int i = 0; i < SAMPLES; i++) {
    double start = now();
    start_threads(1);
    whole[i] = calls_done - start;
    call[i] = calls_done - first_call;
  }
  printf("%.9f %.9f\n", median(whole), median(call));
}

static void fork_children(bool exit_normally) {
  stay_on_this_processor();
  double seconds[SAMPLES];
  for (int i = 0; i < SAMPLES; i++) {
    double start = now();
    pid_t child = fork();
    if (!child) {
      if (!exit_normally) _exit(0);
      touch(1);
      exit(0);
    }
    await(child);
    seconds[i] = now() - start;
  }
  printf("%.9f\n", median(seconds));
}

int main(int argc, char **argv) {
  if (function_count > MAX_FUNCTIONS) fail("the unit has too many functions");
  sem_init(&started, 0, 0);
  if (argc == 4 && !strcmp(argv[1], "touch")) {
    seed = atoi(argv[3]);
    touch(atoi(argv[2]));
  } else if (argc == 4 && !strcmp(argv[1], "crowd")) {
    crowd(argv);
  } else if (argc == 5 && !strcmp(argv[1], "spread")) {
    calls_in_thread = atoi(argv[3]);
    start_threads(atoi(argv[2]));
    if (strcmp(argv[4], "exit")) _exit(0);
  } else if (argc == 4 && !strcmp(argv[1], "fork")) {
    touch(atoi(argv[2]));
    fork_children(!strcmp(argv[3], "exit"));
  } else {
    fail("usage: see the top of bench/programs/c/driver.c");
  }
}
