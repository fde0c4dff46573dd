#include <pthread.h>

#include "book.h"

enum { WORKERS = 3 };

struct share {
  const struct book *book;
  int first;
  cents sum;
};

static void *add_share(void *argument) {
  struct share *share = argument;
  for (int i = share->first; i < share->book->count; i += WORKERS)
    share->sum += magnitude(share->book->entries[i].amount);
  return NULL;
}

cents audit_turnover(const struct book *book) {
  pthread_t threads[WORKERS];
  struct share shares[WORKERS];
  cents sum = 0;
  for (int i = 0; i < WORKERS; i++) {
    shares[i] = (struct share){book, i, 0};
    pthread_create(&threads[i], NULL, add_share, &shares[i]);
  }
  for (int i = 0; i < WORKERS; i++) {
    pthread_join(threads[i], NULL);
    sum += shares[i].sum;
  }
  return sum;
}
