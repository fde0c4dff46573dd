// Counts a little, then dies in the way that DEATH says, in the middle of a loop.
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

int total;
int *volatile nowhere;

static void step(int round) {
  for (int i = 0; i < round; i++)
    if (i % 3)
      total += i;
  if (round == 70)
    DEATH;
}

int main(void) {
  for (int round = 0; round < 100; round++)
    step(round);
  return 1;
}
