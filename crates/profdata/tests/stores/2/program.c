// A harness with two tests, each of which calls `step` on two threads. The second then dies, or forks.
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#define APART __attribute__((noinline))

void instrlower_test(const char *name);
volatile int sink;

APART void rare(void) { sink = 1; }
APART void common(void) { sink = 2; }
void (*volatile targets[])(void) = {common, rare};

APART void step(int number) { targets[number % 10 == 0](); }

APART void *work(void *steps) {
  for (long number = 0; number < (long)steps; number++)
    step(number);
  return NULL;
}

APART void test(const char *name, long steps) {
  instrlower_test(name);
  pthread_t thread;
  pthread_create(&thread, NULL, work, (void *)steps);
  work((void *)steps);
  pthread_join(thread, NULL);
}

int main(int argc, char **argv) {
  work((void *)1);
  test("first", 10);
  test(argc > 1 ? "killed" : "forks", 100);
  if (argc > 1)
    raise(SIGKILL);
  if (fork() == 0) {
    work((void *)1000);
    exit(0);
  }
  wait(NULL);
  instrlower_test(NULL);
  work((void *)2);
}
