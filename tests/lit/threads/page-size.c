// Programs get the page size that qemu was asked for, and a slab may span many such pages.

// RUN: %clang_tuned %frontend %if qemu %{ -DEMULATED %} %s %runtime -o %t
// RUN: %check --files 2 tick=2 -- %t

#include "support.h"
#include <sys/auxv.h>

// The counters do not end on a boundary of any page size.
__asm__(".pushsection __llvm_prf_cnts, \"aw\"\n .zero 3 * 65536 + 4096 + 8\n .popsection");

COUNTED(tick)

static void *tick_once(void *unused) {
  tick();
  return NULL;
}

int main(void) {
#ifdef EMULATED
  ENSURE(getauxval(AT_PAGESZ) == atol(getenv("QEMU_PAGESIZE")));
#endif
  tick();
  join(start(tick_once));
}
