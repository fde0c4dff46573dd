// RUN: %compare --levels=2 -fprofile-instr-generate -fprofile-update=atomic -pthread %s
// RUN: %compare --levels=2 --options=atomic --options=atomic,eager --builtin=-fprofile-update=atomic \
// RUN:   -fprofile-instr-generate -pthread %s

#include <pthread.h>

__attribute__((noinline)) int step(int length) {
  int total = 0;
  for (int i = 0; i < length; i++)
    if (i % 3 == 0)
      total += i;
  return length & 1 ? total : -total;
}

void *work(void *argument) {
  long total = 0;
  for (int i = 0; i < 100000; i++)
    total += step(i % 8);
  return (void *)total;
}

int main(void) {
  pthread_t threads[4];
  for (int i = 0; i < 4; i++)
    pthread_create(&threads[i], 0, work, 0);
  for (int i = 0; i < 4; i++)
    pthread_join(threads[i], 0);
}
