// A resolver runs before thread-locals work, but the linker may choose another unit's copy of an inline
// function that it calls.

// RUN: %compare --levels=0 --options=threads --options=share --ours=%runtime --modes=plain \
// RUN:   -fprofile-instr-generate -Werror -- -c -g -DRESOLVER %s -o resolver.o -- -static %s resolver.o

// Of a function in another unit, nothing is known.
// RUN: env INSTRLOWER_OPTIONS=threads %clang -fprofile-instr-generate -DRESOLVER -DELSEWHERE -c %s -o %t.o 2>&1 \
// RUN:   | FileCheck %s --implicit-check-not=warning:
// CHECK: warning: {{.*}}an ifunc's resolver calls 'elsewhere'

#include <stdlib.h>
#include <sys/auxv.h>

inline int level(int depth) { return depth ? level(depth - 1) : 1; }
template <int least> bool is_capable() { return level(2) >= least; }
extern "C" int elsewhere();
int chosen();

#ifdef RESOLVER

static int zero() { return 0; }
static int one() { return 1; }

extern "C" void *choose() {
#ifdef ELSEWHERE
  if (elsewhere() || getenv("SLOW"))
    return (void *)one;
#endif
  return (void *)(getauxval(AT_PAGESZ) && is_capable<1>() ? zero : one);
}
int chosen() __attribute__((ifunc("choose")));

#else

int main() { return chosen() + !is_capable<1>(); }

#endif
