// Each call that may reach a function that loads a bias draws one warning, and no other call does.

// REQUIRES: x86-64
// DEFINE: %{compile} = env INSTRLOWER_OPTIONS=threads %clang -c %s -o %t.o
// RUN: %{compile} -fprofile-instr-generate 2>&1 | FileCheck %s --implicit-check-not=warning:
// CHECK: warning: {{.*}}resolver calls '__cpu_level', which will crash
// CHECK: warning: {{.*}}resolver calls through a pointer in 'choose'
// CHECK: warning: {{.*}}resolver calls through a pointer in 'qsort'
// CHECK: warning: {{.*}}resolver calls through a pointer in 'calls_an_ifunc'

// The compiler's own resolvers draw none.
// RUN: %{compile} -DCLONES -Werror -fprofile-instr-generate
// RUN: %{compile} -DCLONES -Werror -fprofile-generate -O2
// RUN: %{compile} -DCLONES -Werror -fprofile-instr-generate -fsanitize=undefined
// RUN: %compare --options=threads --ours=%runtime --modes=plain -DCLONES -Werror \
// RUN:   -fprofile-instr-generate -static %s

#include <assert.h>
#include <errno.h>
#include <stdlib.h>
#include <sys/auxv.h>

static int zero(void) { return 0; }

#ifdef CLONES

#define CLONED __attribute__((target_clones("avx2", "default")))
CLONED int exported(void) { return zero(); }
CLONED static int local(void) { return zero(); }

static volatile int never;
void *choose(void) {
  __asm__ volatile("nop");
  assert(getauxval(AT_PAGESZ) + never);
  return never && errno ? NULL : zero;
}
int chosen(void) __attribute__((ifunc("choose")));

int main(void) { return exported() + local() + chosen(); }

#else

int __cpu_level(void);
int (*probes[2])(void);
int compare(const void *, const void *);

static void *choose_other(void) { return zero; }
int other(void) __attribute__((ifunc("choose_other")));
static int calls_an_ifunc(void) { return other(); }

void *choose(void) {
  int level = __cpu_level() + probes[0]() + probes[1]();
  qsort(probes, 2, sizeof *probes, compare);
  return level + calls_an_ifunc() ? zero : NULL;
}
int chosen(void) __attribute__((ifunc("choose")));

#endif
