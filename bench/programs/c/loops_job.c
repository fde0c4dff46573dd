// Repeats the loop that the argument names, on data that fits in the cache.
#include <string.h>

#include "harness.h"
#include "loops.h"

enum { SIDE = 128, FLOATS = SIDE * SIDE, BYTES = 1 << 16 };
static float left[FLOATS], right[FLOATS];
static unsigned char bytes[BYTES];
// Volatile, so that no loop is compiled for one known length.
static volatile size_t side = SIDE, vector_length = 2048, byte_count = BYTES;
static uint64_t (*selected)(void);

static uint64_t repeat_saxpy(void) {
  float y[FLOATS] = {0};
  for (int i = 0; i < 30000; i++) saxpy(vector_length, 0.5f, left, y);
  return (uint64_t)y[7];
}

static uint64_t repeat_matmul(void) {
  float product[FLOATS] = {0};
  for (int i = 0; i < 25; i++) matmul(side, left, right, product);
  return (uint64_t)product[7];
}

static uint64_t repeat_histogram(void) {
  uint32_t counts[256] = {0};
  for (int i = 0; i < 300; i++) histogram(byte_count, bytes, counts);
  return counts[7];
}

static uint64_t repeat_bytescan(void) {
  uint64_t found = 0;
  for (int i = 0; i < 400; i++) found += bytescan(byte_count, bytes, (unsigned char)i);
  return found;
}

void prepare(const char *name) {
  uint64_t random = 1;
  for (int i = 0; i < BYTES; i++) bytes[i] = (unsigned char)next_random(&random);
  for (int i = 0; i < FLOATS; i++) {
    left[i] = bytes[i] % 8;
    right[i] = bytes[i] / 32;
  }
  if (!strcmp(name, "saxpy")) selected = repeat_saxpy;
  if (!strcmp(name, "matmul")) selected = repeat_matmul;
  if (!strcmp(name, "histogram")) selected = repeat_histogram;
  if (!strcmp(name, "bytescan")) selected = repeat_bytescan;
  if (!selected) fail("name a loop: saxpy, matmul, histogram or bytescan");
}

uint64_t work(void) { return selected(); }
