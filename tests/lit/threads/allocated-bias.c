// A loaded library's thread-locals may be allocated at a thread's first count. The program's `malloc`
// then runs as the thread would run it, and what it does to the vector registers does no harm.
// REQUIRES: x86-64

// RUN: %clang_builtin -fno-builtin %s -o %t
// RUN: %clang_tuned %frontend -DLIBRARY -fPIC -shared %s %runtime -o %t.so
// RUN: %check -- %t %t.so
// RUN: %clang_tuned %frontend -DLIBRARY -O0 -fPIC -shared %s %runtime -o %t.so
// RUN: %check -- %t %t.so

typedef double vector __attribute__((vector_size(32)));
#define AVX __attribute__((target("avx")))
enum { OWN_BYTES = 5000 };

#ifdef LIBRARY

_Thread_local char own[OWN_BYTES];
AVX vector add(vector a, vector b) { return a + b; }

#else

#include "support.h"
#include <dlfcn.h>

static vector (*add)(vector, vector);
static char *volatile top_of_stack;
static volatile int allocations;

void *malloc(size_t size) {
  extern void *__libc_malloc(size_t);
  if (top_of_stack && size >= OWN_BYTES) {
    sigset_t blocked;
    pthread_sigmask(SIG_BLOCK, NULL, &blocked);
    ENSURE(!sigismember(&blocked, SIGUSR1));
    ENSURE((size_t)(top_of_stack - (char *)&blocked) < 2048);
    __asm__ volatile("vzeroupper");
    allocations++;
  }
  return __libc_malloc(size);
}

AVX static void *count(void *unused) {
  top_of_stack = __builtin_frame_address(0);
  vector sum = add((vector){1, 2, 3, 4}, (vector){10, 20, 30, 40});
  top_of_stack = NULL;
  ENSURE(sum[0] == 11 && sum[3] == 44 && allocations == 1);
  puts("add=1");
  return NULL;
}

int main(int argc, char **argv) {
  ENSURE(add = dlsym(dlopen(argv[1], RTLD_NOW), "add"));
  if (__builtin_cpu_supports("avx"))
    join(start(count));
}

#endif
