#include "series.h"

#include <pthread.h>

namespace calc {

constexpr int workers = 2;

struct Share {
  const Series *series;
  int first;
  int count;
  Number sum = 0;
};

Number Series::sum(int count) const {
  pthread_t threads[workers];
  Share shares[workers];
  Number total = 0;
  for (int i = 0; i < workers; i++) {
    shares[i] = {this, i, count};
    pthread_create(&threads[i], nullptr, [](void *argument) {
      Share &share = *static_cast<Share *>(argument);
      for (int index = share.first; index < share.count; index += workers)
        share.sum += share.series->term(index);
      return argument;
    }, &shares[i]);
  }
  for (int i = 0; i < workers; i++) {
    pthread_join(threads[i], nullptr);
    total += shares[i].sum;
  }
  return total;
}

Number Squares::term(int index) const {
  return SQUARE(index);
}

struct Table {
  Number terms[20] = {0, 1};
};

static Table tabulate() {
  Table table;
  for (int i = 2; i < 20; i++)
    table.terms[i] = table.terms[i - 1] + table.terms[i - 2];
  return table;
}

Number Fibonacci::term(int index) const {
  static const Table table = tabulate();
  return table.terms[clamp(index, 0, 19)];
}

} // namespace calc
