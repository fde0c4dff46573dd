// `PROGRAM THREADS ROUNDS [ARGUMENT]` does the same work on every thread and prints a checksum.
#include "harness.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_THREADS = 8, ARENA_BYTES = 128 << 20, SIZE_CLASSES = 32 };

// Precedes each block, whose size is 1 << size_class.
struct header {
  size_t size_class;
  struct header *next_free;
};

static _Alignas(4096) char arenas[MAX_THREADS][ARENA_BYTES];
static _Thread_local char *unused = arenas[0], *end = arenas[1];
static _Thread_local struct header *free_blocks[SIZE_CLASSES];
static int rounds;

void fail(const char *message) {
  fprintf(stderr, "%s\n", message);
  exit(1);
}

void *arena_allocate(size_t size) {
  size_t size_class = 64 - __builtin_clzll((size - 1) | 15);
  struct header *header = free_blocks[size_class];
  if (header) {
    free_blocks[size_class] = header->next_free;
    return header + 1;
  }
  header = (struct header *)unused;
  unused += sizeof *header + ((size_t)1 << size_class);
  if (unused > end) fail("the arena is full");
  header->size_class = size_class;
  return header + 1;
}

size_t arena_size(void *block) { return (size_t)1 << ((struct header *)block)[-1].size_class; }

void arena_free(void *block) {
  if (!block) return;
  struct header *header = (struct header *)block - 1;
  header->next_free = free_blocks[header->size_class];
  free_blocks[header->size_class] = header;
}

void *arena_resize(void *block, size_t size) {
  if (!block) return arena_allocate(size);
  if (size <= arena_size(block)) return block;
  void *larger = memcpy(arena_allocate(size), block, arena_size(block));
  arena_free(block);
  return larger;
}

static uint64_t job(void) {
  uint64_t checksum = 0;
  for (int round = 0; round < rounds; round++) checksum += work();
  return checksum;
}

static void *run_thread(void *arena) {
  unused = arena;
  end = unused + ARENA_BYTES;
  return (void *)job();
}

int main(int argc, char **argv) {
  if (argc < 3) fail("usage: PROGRAM THREADS ROUNDS [ARGUMENT]");
  int count = atoi(argv[1]);
  if (count < 1 || count > MAX_THREADS) fail("THREADS must be 1 to 8");
  rounds = atoi(argv[2]);
  prepare(argc > 3 ? argv[3] : "");

  pthread_t threads[MAX_THREADS];
  for (int i = 1; i < count; i++)
    if (pthread_create(&threads[i], NULL, run_thread, arenas[i])) fail("cannot start a thread");
  uint64_t checksum = job();
  for (int i = 1; i < count; i++) {
    void *result;
    pthread_join(threads[i], &result);
    checksum += (uint64_t)result;
  }
  printf("%" PRIu64 "\n", checksum);
}
