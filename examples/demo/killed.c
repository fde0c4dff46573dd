// Four threads classify 5,000,000 numbers each. Then the process is killed, with all of them alive.
#include <pthread.h>
#include <signal.h>
#include <unistd.h>

enum { THREADS = 4, NUMBERS = 5000000 };
static pthread_barrier_t all_done;

__attribute__((noinline)) static const char *classify(int number) {
  if (number % 5 == 0)
    return "buzz";
  if (number < 0)
    return "negative";
  return "plain";
}

static void *work(void *unused) {
  const char *volatile last;
  for (int number = 0; number < NUMBERS; number++)
    last = classify(number);
  pthread_barrier_wait(&all_done);
  pause();
  return NULL;
}

int main(void) {
  pthread_t thread;
  pthread_barrier_init(&all_done, NULL, THREADS + 1);
  for (int i = 0; i < THREADS; i++)
    pthread_create(&thread, NULL, work, NULL);
  pthread_barrier_wait(&all_done);
  raise(SIGKILL);
}
