// The program brings its own, counting, allocator. A thread's first count happens inside malloc,
// with the allocator's lock held.

// RUN: %clang_tuned %frontend -fno-builtin %s %runtime -o %t
// RUN: %check marked_allocation=16000 -- %t

// RUN: %clang_tuned %frontend -fno-builtin -DONLY_ALLOCATOR -fPIC -shared %s %runtime -o %t.so
// RUN: %clang_tuned %frontend -fno-builtin -DONLY_PROGRAM %s %t.so %runtime -o %t
// RUN: %check marked_allocation=16000 -- %t

#include "support.h"

enum { MARKED_SIZE = 77 };

#ifndef ONLY_PROGRAM

COUNTED(marked_allocation)

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static _Alignas(16) char arena[64 << 20];
static size_t used;

__attribute__((noinline)) static void *carve(size_t size) {
  if (size == MARKED_SIZE)
    marked_allocation();
  size_t *block = (size_t *)(arena + used);
  used += 16 + (size + 15) / 16 * 16;
  *block = size;
  return block + 2;
}

UNCOUNTED void *malloc(size_t size) {
  pthread_mutex_lock(&lock);
  void *block = carve(size);
  pthread_mutex_unlock(&lock);
  return block;
}

void free(void *block) {}
void *calloc(size_t count, size_t size) { return malloc(count * size); }

void *realloc(void *old, size_t size) {
  size_t old_size = old ? ((size_t *)old)[-2] : 0;
  return memcpy(malloc(size), old, old_size < size ? old_size : size);
}

#endif
#ifndef ONLY_ALLOCATOR

UNCOUNTED static void *allocate(void *unused) {
  for (int i = 0; i < 1000; i++)
    free(malloc(MARKED_SIZE));
  meet();
  return NULL;
}

int main(void) {
  expect_at_meeting(17);
  for (int i = 0; i < 16; i++)
    start(allocate);
  meet();
}

#endif
