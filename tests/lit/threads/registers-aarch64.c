// The claim follows the preserve_most convention, and a function's arguments survive it.
// REQUIRES: aarch64

// RUN: %clang_tuned %frontend %s %runtime -o %t
// RUN: %check sum=1 -- %t
// RUN: %clang_tuned -O0 %frontend %s %runtime -o %t
// RUN: %check sum=1 -- %t

#include "support.h"

typedef double Vector __attribute__((vector_size(16)));
typedef struct {
  Vector vectors;
  long integers;
} Sums;

// It takes every argument register, and x8 for its result.
__attribute__((noinline)) Sums sum(long i0, long i1, long i2, long i3, long i4, long i5, long i6,
                                   long i7, Vector v0, Vector v1, Vector v2, Vector v3, Vector v4,
                                   Vector v5, Vector v6, Vector v7) {
  return (Sums){v0 + v1 + v2 + v3 + v4 + v5 + v6 + v7, i0 + i1 + i2 + i3 + i4 + i5 + i6 + i7};
}

UNCOUNTED static void *arguments(void *unused) {
  static volatile long i[8];
  static volatile Vector v[8];
  for (int n = 0; n < 8; n++)
    i[n] = 1 << n, v[n] = (Vector){1 << n, 256 << n};
  Sums sums = sum(i[0], i[1], i[2], i[3], i[4], i[5], i[6], i[7],
                  v[0], v[1], v[2], v[3], v[4], v[5], v[6], v[7]);
  ENSURE(sums.integers == 255 && sums.vectors[0] == 255 && sums.vectors[1] == 255 * 256);
  meet();
  sleep_forever();
  return NULL;
}

// Moves each preserved register to or from the next word at x0.
#define EACH(move)                                                                                 \
  ".irp r, x9, x10, x11, x12, x13, x14, x15, x19, x20, x21, x22, x23, x24, x25, x26, x27, x28, "   \
  "x29, d8, d9, d10, d11, d12, d13, d14, d15\n" move " \\r, [x0], #8\n .endr\n"
enum { PRESERVED = 26 };

// Fills the registers from `before`, claims, and stores them in `after`. The caller's wait in `saved`.
void through_claim(const long *before, long *after, long *saved);
__asm__(".pushsection .text\n"
        "through_claim:\n"
        "stp x1, x2, [sp, #-32]!\n str x30, [sp, #16]\n"
        "mov x3, x0\n mov x0, x2\n" EACH("str")
        "mov x0, x3\n" EACH("ldr")
        "bl __instrlower_claim_slab__link_with_libinstrlower_rt_a\n"
        "ldr x0, [sp]\n" EACH("str")
        "ldr x0, [sp, #8]\n" EACH("ldr")
        "ldr x30, [sp, #16]\n add sp, sp, #32\n ret\n .popsection");

UNCOUNTED static void *preserved(void *unused) {
  long before[PRESERVED], after[PRESERVED] = {0}, saved[PRESERVED];
  for (int n = 0; n < PRESERVED; n++)
    before[n] = (long)rand() << 32 | rand();
  through_claim(before, after, saved);
  ENSURE(memcmp(before, after, sizeof before) == 0);
  meet();
  sleep_forever();
  return NULL;
}

// The threads live on, so that each takes the longest path, to a new file.
int main(void) {
  expect_at_meeting(2);
  start(preserved), meet();
  start(arguments), meet();
}
