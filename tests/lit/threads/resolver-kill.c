// What a resolver calls, and the resolver itself, keep their other callers' counts at a kill.

// RUN: %clang_tuned %frontend -Werror %s %runtime -o %t
// RUN: %check --modes pool,store --status=-9 level=1000 leaf=1000 choose=10 -- %t kill
// RUN: %check --modes pool,store level=1001 leaf=1001 choose=11 -- %t
// RUN: %clang_tuned %frontend -Werror -O0 -g -fPIC -static %s %runtime -o %t
// RUN: %check --modes pool,store --status=-9 level=1000 leaf=1000 choose=10 -- %t kill
// RUN: %check --modes pool,store level=1001 leaf=1001 choose=11 -- %t

// A function that can be overridden is not copied, so it still is.
// RUN: %clang_tuned %frontend -DWEAK -c %s -o %t.o 2>&1 | FileCheck %s --implicit-check-not=warning:
// CHECK: warning: {{.*}}resolver calls 'level', which can be overridden: all its counts need a normal exit
// RUN: %clang_tuned %frontend -static %t.o %runtime -o %t
// RUN: %check --modes pool,store level=1001 leaf=1001 -- %t
// RUN: echo 'int level(void) { return 0; }' | %clang_builtin -xc -c - -o %t.override.o
// RUN: %clang_tuned %frontend -static %t.o %t.override.o %runtime -o %t
// RUN: %check --modes pool,store --status=1 choose=11 leaf=0 -- %t

#include <signal.h>

static volatile int answer = 1;
__attribute__((noinline)) int leaf(void) { return answer; }
#ifdef WEAK
__attribute__((weak))
#endif
int level(void) { return leaf(); }

static int zero(void) { return 0; }
static int one(void) { return 1; }
void *choose(void) { return level() ? zero : one; }
static int chosen(void) __attribute__((ifunc("choose")));

int main(int argc, char **argv) {
  for (int i = 0; i < 990; i++)
    level();
  for (int i = 0; i < 10; i++)
    choose();
  int status = chosen();
  if (argc > 1)
    raise(SIGKILL);
  return status;
}
