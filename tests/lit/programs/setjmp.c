// RUN: %compare --options= --options=eager -fprofile-instr-generate %s
// RUN: %compare --levels=2 --modes=plain -fprofile-generate %s

#include <setjmp.h>
#include <stdio.h>

jmp_buf landing;
int jumps, total;

static void step(int i) {
  if (i == 17 + jumps)
    longjmp(landing, ++jumps);
}

int main(void) {
  if (setjmp(landing) % 2)
    total++;
  for (int i = 0; i < 40; i++) {
    for (int j = 0; j < i; j++)
      total += j & 1 ? j : 1;
    step(i);
  }
  printf("%d %d\n", jumps, total);
}
