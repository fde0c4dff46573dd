// A sampling profiler may unwind at any instruction of a thread's first count. The trap flag stops
// at each.

// REQUIRES: x86-64
// RUN: %clang_tuned %frontend %s %runtime -o %t
// RUN: %check leaf=2 -- %t
// RUN: %clang_tuned %frontend -O0 %s %runtime -o %t
// RUN: %check --modes plain leaf=2 -- %t
// RUN: %clang_tuned %frontend -DLIBRARY -fPIC -shared %s %runtime -o %t.so
// RUN: %clang_builtin -DPROGRAM %s %t.so -o %t
// RUN: %check --modes plain leaf=2 -- %t

// A loaded library's thread-locals may have to be allocated, and then looked up at every call.
// RUN: %clang_tuned %frontend -DLIBRARY -DLARGE_TLS -O0 -fPIC -shared %s %runtime -o %t.so
// RUN: %clang_builtin -DPROGRAM -DLOADED='"%t.so"' %s -o %t
// RUN: %check --modes plain leaf=2 -- %t

#ifndef PROGRAM

#ifdef LARGE_TLS
_Thread_local char own[4096];
#endif

// Its array is in the red zone.
__attribute__((noinline)) long leaf(long first) {
  volatile long numbers[4] = {first, 2, 3, 4};
  return numbers[0] + numbers[3];
}

#endif
#ifndef LIBRARY

#include "stepping.h"
#include "support.h"
#include <dlfcn.h>
#include <execinfo.h>

long leaf(long);
static long (*call_leaf)(long);
static void *outermost;
static volatile long steps;

UNCOUNTED static void *last_frame(void) {
  void *frames[64];
  return frames[backtrace(frames, 64) - 1];
}

UNCOUNTED static void sample(int signal) {
  ENSURE(last_frame() == outermost);
  steps++;
}

UNCOUNTED static void *step_through_leaf(void *unused) {
  outermost = last_frame();
  start_stepping();
  long sum = call_leaf(steps > 0) + call_leaf(2);
  stop_stepping();
  ENSURE(sum == 11 && steps > 300);
  return NULL;
}

UNCOUNTED int main(void) {
#ifdef LOADED
  ENSURE(call_leaf = dlsym(dlopen(LOADED, RTLD_NOW), "leaf"));
#else
  call_leaf = leaf;
#endif
  signal(SIGTRAP, sample);
  join(start(step_through_leaf));
}

#endif
