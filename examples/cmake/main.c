// Counts the primes below a limit, on four threads.
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

#include "primes.h"

enum { THREADS = 4 };
static int limit;
static atomic_int next_start, found;

static void *search(void *unused) {
  for (int number = next_start++; number < limit; number += THREADS)
    found += is_prime(number);
  return NULL;
}

int main(int argc, char **argv) {
  if (argc != 2) {
    fputs("usage: count-primes LIMIT\n", stderr);
    return 2;
  }
  limit = atoi(argv[1]);
  pthread_t threads[THREADS];
  for (int i = 0; i < THREADS; i++)
    pthread_create(&threads[i], NULL, search, NULL);
  for (int i = 0; i < THREADS; i++)
    pthread_join(threads[i], NULL);
  printf("%d\n", found);
}
