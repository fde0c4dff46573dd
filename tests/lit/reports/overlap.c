// With a bare %c, a second run empties the file that the first has mapped. The first loses its counts,
// and would get SIGBUS if it counted at that moment.
// RUN: %build_builtin && %report run%%c 0 | FileCheck %s --match-full-lines -DN=1
// RUN: %build_default && %report run%%c 0 | FileCheck %s --match-full-lines -DN=1
// RUN: %report %%m%%c 0 | FileCheck %s --match-full-lines -DN=11
// RUN: %build_threads && %report run%%c 0 | FileCheck %s --match-full-lines -DN=11
// CHECK: [[N]] tick

#include <sys/wait.h>
#include <unistd.h>

volatile int ticks;

__attribute__((noinline)) void tick(void) {
  ticks++; // @tick
}

int main(int argc, char **argv) {
  for (int i = 0; i < (argc == 1 ? 10 : 1); i++)
    tick();
  if (argc == 1 && fork() == 0)
    execl(argv[0], argv[0], "second", NULL);
  wait(NULL);
}
