// Calls `step` 100 times in each of two threads, and then dies or forks a child that calls it 10 times.
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#define APART __attribute__((noinline))

volatile int sink;

APART void rare(void) { sink = 1; }
APART void common(void) { sink = 2; }
void (*volatile targets[])(void) = {common, rare};

APART void step(int number) {
  if (number % 2)
    sink = 3;
  targets[number % 10 == 0]();
}

APART void *work(void *steps) {
  for (long number = 0; number < (long)steps; number++)
    step(number);
  return NULL;
}

int main(int argc, char **argv) {
  pthread_t thread;
  pthread_create(&thread, NULL, work, (void *)100);
  work((void *)100);
  pthread_join(thread, NULL);
  if (argc > 1)
    raise(SIGKILL);
  if (fork() == 0) {
    work((void *)10);
    exit(0);
  }
  wait(NULL);
}
