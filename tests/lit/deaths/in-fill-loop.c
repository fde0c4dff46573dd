// A loop that would become a memset faults. `eager` has counted each of its iterations.
// RUN: %compare --dies --status=-11 --options=eager -fprofile-instr-generate %s
// RUN: llvm-profdata show --counts --function=clear %t.compared/ours/profdata | FileCheck %s
// CHECK: Block counts: [1025]

#include <sys/mman.h>
#include <unistd.h>

__attribute__((noinline)) void clear(int *values, int length) {
  for (int i = 0; i < length; i++)
    values[i] = 0;
}

int main(void) {
  long page = sysconf(_SC_PAGESIZE);
  char *memory = mmap(0, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  mprotect(memory + page, page, PROT_NONE);
  clear((int *)(memory + page) - 1024, 2000);
}
