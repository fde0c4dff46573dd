// Leaves, loops, cold code, twins and an indirect call, each first run on a new thread.
#include <pthread.h>
#include <stdio.h>

static unsigned char data[300];

static inline int clamp(int x) { return x > 200 ? 200 : x < 3 ? 3 : x; }

__attribute__((noinline)) int sum(int length) {
  volatile int in_red_zone[4] = {length};
  int total = 0;
  for (int i = 0; i < in_red_zone[0]; i++)
    if (data[i] > 99)
      total += clamp(data[i]);
  return total;
}

__attribute__((noinline)) int twin(int n) { return n & 1 ? 3 * n : n > 50 ? clamp(n) : 1; }
__attribute__((noinline)) int other_twin(int n) { return n & 1 ? 3 * n : n > 50 ? clamp(n) : 1; }
__attribute__((cold, noinline)) void rare(int n) { printf("%d\n", n); }
int (*volatile indirect)(int) = twin;

static void *work(void *result) {
  for (int i = 0; i < 300; i++) {
    *(long *)result += sum(i) + indirect(i) + (i % 3 ? other_twin(i) : 0);
    if (__builtin_expect(i % 250 == 7, 0))
      rare(i);
  }
  return NULL;
}

int main(void) {
  long result = 0;
  for (int i = 0; i < 300; i++)
    data[i] = 37 * i;
  for (int i = 0; i < 2; i++) {
    pthread_t thread;
    pthread_create(&thread, NULL, work, &result);
    pthread_join(thread, NULL);
  }
  printf("%ld\n", result);
  return 0;
}
