// Counters in `instrlower_groups` are addressed with the same bias as the others. The section itself
// keeps their totals.

// RUN: %clang_tuned %frontend %s %runtime -fuse-ld=bfd -o %t
// RUN: %check --modes plain tick=1 -- %t

// Such a program cannot use a pool.
// DEFINE: %{no_pool} = --no-pool --files 1 --warning "%%c is ignored, since the program was built with .share."
// RUN: %check --modes pool %{no_pool} tick=1 -- %t
// RUN: %clang_tuned %frontend %s %runtime -fuse-ld=lld -o %t
// RUN: %check --modes merged-pool --runs 3 %{no_pool} tick=3 -- %t

#include "support.h"
#include <stdint.h>

void __llvm_profile_reset_counters(void);
int __llvm_profile_write_buffer(char *);

COUNTED(tick)

enum { GROUPS = 2000 };
__attribute__((section("instrlower_groups"))) volatile uint64_t groups[GROUPS];

static void count_in_groups(void) {
  intptr_t bias;
#if defined(__x86_64__)
  __asm__ volatile("mov %%fs:__instrlower_counter_bias@tpoff, %0" : "=r"(bias) : : "memory");
#elif defined(__aarch64__)
  __asm__ volatile("mrs %0, tpidr_el0\n"
                   "add %0, %0, :tprel_hi12:__instrlower_counter_bias\n"
                   "add %0, %0, :tprel_lo12_nc:__instrlower_counter_bias\n"
                   "ldr %0, [%0]"
                   : "=r"(bias) : : "memory");
#else
#error "read the thread's bias"
#endif
  volatile uint64_t *own = (volatile uint64_t *)((intptr_t)groups + bias);
  own[0] += 1;
  own[GROUPS - 1] += 10;
}

static void *count_on_request(void *unused) {
  for (;;)
    meet(), count_in_groups(), meet();
}

static void count_on_both_threads(void) { meet(), count_in_groups(), meet(); }

static void gather(void) {
  static char buffer[1 << 16];
  ENSURE(__llvm_profile_write_buffer(buffer) == 0);
}

int main(void) {
  expect_at_meeting(2);
  start(count_on_request);
  count_on_both_threads();
  __llvm_profile_reset_counters();
  count_on_both_threads();
  gather();
  count_on_both_threads();
  gather();
  gather();
  ENSURE(groups[0] == 4 && groups[GROUPS - 1] == 40);
  tick();
}
