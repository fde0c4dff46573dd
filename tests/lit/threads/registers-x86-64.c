// The slow path leaves a function's arguments, and every other register, as they were.
// REQUIRES: x86-64

// RUN: %clang_tuned %frontend %s %runtime -o %t
// RUN: %check -- %t

#include "support.h"

// Sums eight vectors of `lanes` doubles, as the first counting function of a new thread.
#define VECTOR_TEST(name, lanes, feature)                                                          \
  typedef double name##_vector __attribute__((vector_size(8 * lanes)));                            \
  __attribute__((target(feature), noinline)) name##_vector name(                                   \
      name##_vector a, name##_vector b, name##_vector c, name##_vector d, name##_vector e,         \
      name##_vector f, name##_vector g, name##_vector h) {                                         \
    return a + b + c + d + e + f + g + h;                                                          \
  }                                                                                                \
  UNCOUNTED __attribute__((target(feature))) static void *call_##name(void *unused) {              \
    static volatile name##_vector v[8];                                                            \
    for (int i = 0; i < 8 * lanes; i++)                                                            \
      v[i / lanes][i % lanes] = i;                                                                 \
    name##_vector sum = name(v[0], v[1], v[2], v[3], v[4], v[5], v[6], v[7]);                      \
    for (int lane = 0; lane < lanes; lane++)                                                       \
      ENSURE(sum[lane] == 28 * lanes + 8 * lane);                                                  \
    puts(#name "=1");                                                                              \
    meet();                                                                                        \
    sleep_forever();                                                                               \
    return NULL;                                                                                   \
  }

VECTOR_TEST(sum_xmm, 2, "sse2")
VECTOR_TEST(sum_ymm, 4, "avx")
VECTOR_TEST(sum_zmm, 8, "avx512f")

#define CLAIM "call __instrlower_claim_slab__link_with_libinstrlower_rt_a\n"
#define GENERAL ".irp r, rax, rbx, rcx, rdx, rsi, rdi, r8, r9, r10, r12, r13, r14, r15, rbp\n"
#define XMM ".irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15\n"
#define UPPER_ZMM ".irp n, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31\n"
#define MASKS ".irp n, 0, 1, 2, 3, 4, 5, 6, 7\n"

// Each fills registers from `before`, takes the slow path, and stores them in `after`.
_Alignas(64) unsigned char before[2048], after[2048];
void through_general(void), through_avx512(void);
__asm__(".pushsection .text\n"
        "through_general:\n"
        ".irp r, rbx, rbp, r12, r13, r14, r15, rax\n push %\\r\n .endr\n"
        "at = 0\n" GENERAL "mov before+at(%rip), %\\r\n at = at + 8\n .endr\n"
        XMM "movdqu before+120+16*\\n(%rip), %xmm\\n\n .endr\n"
        "fildq before+at(%rip)\n" CLAIM "fistpq after+at(%rip)\n"
        XMM "movdqu %xmm\\n, after+120+16*\\n(%rip)\n .endr\n"
        "at = 0\n" GENERAL "mov %\\r, after+at(%rip)\n at = at + 8\n .endr\n"
        ".irp r, rax, r15, r14, r13, r12, rbp, rbx\n pop %\\r\n .endr\n ret\n"

        "through_avx512:\n push %rax\n"
        UPPER_ZMM "vmovdqa64 before+64*(\\n-16)(%rip), %zmm\\n\n .endr\n"
        MASKS "kmovw before+1024+2*\\n(%rip), %k\\n\n .endr\n" CLAIM
        UPPER_ZMM "vmovdqa64 %zmm\\n, after+64*(\\n-16)(%rip)\n .endr\n"
        MASKS "kmovw %k\\n, after+1024+2*\\n(%rip)\n .endr\n"
        "pop %rax\n ret\n .popsection");

UNCOUNTED static void *survive(void (*through)(void), size_t bytes) {
  for (size_t i = 0; i < bytes; i++)
    before[i] = rand(), after[i] = 0;
  through();
  ENSURE(memcmp(before, after, bytes) == 0);
  meet();
  sleep_forever();
  return NULL;
}

UNCOUNTED static void *general(void *unused) { return survive(through_general, 15 * 8 + 16 * 16); }
UNCOUNTED static void *avx512(void *unused) { return survive(through_avx512, 1024 + 16); }

// The threads live on, so that each takes the longest path, to a new file.
static void run(void *(*test)(void *)) {
  start(test);
  meet();
}

int main(void) {
  expect_at_meeting(2);
  run(general);
  run(call_sum_xmm);
  if (__builtin_cpu_supports("avx"))
    run(call_sum_ymm);
  if (__builtin_cpu_supports("avx512f")) {
    run(call_sum_zmm);
    run(avx512);
  }
}
