// What every C and C++ workload shares. harness.c has main().
#pragma once
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

// The workload defines these. `prepare` runs once, before any thread starts, and is given the
// optional third argument. Each call of `work` is one round, and returns a checksum.
void prepare(const char *argument);
uint64_t work(void);

// An allocator whose blocks lie in the same order in every run and on every thread. Libraries that
// compare addresses take the same branches with it each time, so their counts repeat.
void *arena_allocate(size_t size);
void *arena_resize(void *block, size_t size);
void arena_free(void *block);
size_t arena_size(void *block);

__attribute__((noreturn)) void fail(const char *message);

static inline uint32_t next_random(uint64_t *state) {
  *state = *state * 6364136223846793005u + 1;
  return (uint32_t)(*state >> 33);
}

#ifdef __cplusplus
}
#endif
