// What the programs that test `threads` share.
#pragma once
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <errno.h>
#include <fcntl.h>
#include <malloc.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#ifdef __cplusplus
#define C_NAME extern "C"
#else
#define C_NAME
#endif

// A function with one counter.
#define COUNTED(name) C_NAME __attribute__((noinline)) void name(void) { __asm__ volatile(""); }
#define UNCOUNTED __attribute__((no_profile_instrument_function))

#define ENSURE(condition)                                                                          \
  ((condition) ? (void)0                                                                           \
               : (fprintf(stderr, "%s:%d: not so: %s\n", __FILE__, __LINE__, #condition), _exit(1)))

// The first argument names one of a program's scenarios.
#define SCENARIO(name) if (strcmp(argv[1], name) == 0)

static inline void repeat(long times, void (*function)(void)) {
  while (times--)
    function();
}

UNCOUNTED static inline pthread_t start(void *(*body)(void *)) {
  pthread_t thread;
  ENSURE(pthread_create(&thread, NULL, body, NULL) == 0);
  return thread;
}

UNCOUNTED static inline void join(pthread_t thread) { ENSURE(pthread_join(thread, NULL) == 0); }

UNCOUNTED static inline void wait_for(pid_t child) {
  int status;
  ENSURE(waitpid(child, &status, 0) == child && status == 0);
}

UNCOUNTED static inline void sleep_forever(void) {
  for (;;)
    pause();
}

// A thread's first `malloc` would map an arena, which mapped_pages() cannot tell from a leak.
UNCOUNTED static inline void use_one_arena(void) { mallopt(M_ARENA_MAX, 1); }

// Under qemu, `maps` is the program's, but `statm` would include the emulator's memory.
static inline long mapped_pages(void) {
  unsigned long size = 0, start, end;
  FILE *maps = fopen("/proc/self/maps", "r");
  while (fscanf(maps, "%lx-%lx%*[^\n]", &start, &end) == 2)
    size += end - start;
  ENSURE(size > 0 && feof(maps));
  fclose(maps);
  return size / getpagesize();
}

// Where main meets the threads that it has started.
static pthread_barrier_t meeting;
UNCOUNTED static inline void expect_at_meeting(int threads) {
  pthread_barrier_init(&meeting, NULL, threads);
}
UNCOUNTED static inline void meet(void) { pthread_barrier_wait(&meeting); }
