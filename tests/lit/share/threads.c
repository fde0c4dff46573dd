// RUN: %clang_shared -pthread %s %runtime -o %t
// DEFINE: %{once} = part=400000 whole=400000,100000

// RUN: %check --modes plain,store %{once} -- %t
// RUN: %check --modes merged,store --runs 3 part=1200000 whole=1200000,300000 -- %t

// Threads that are still running leave no wrapped count, wherever they are caught. Writing the
// profile while they run leaves no error behind once they have ended.
// RUN: %check --modes merged,store --runs 20 part=1..100000000000 whole=1..100000000000,0..100000000000 -- %t run-on
// RUN: %check --modes plain,store %{once} -- %t write-early

// RUN: %check --modes pool --no-pool --files 1 --warning "%%c is ignored" %{once} -- %t

#include <pthread.h>
#include <stdatomic.h>

int __llvm_profile_write_buffer(char *);

static atomic_int running, ended;
static _Thread_local volatile long sink;

void part(long i) { sink = i; }

void whole(long i) {
  part(i);
  if (i % 4 == 0)
    sink = sink + 1;
}

__attribute__((noinline)) static void step(long i) { whole(i); }

static void *work(void *endless) {
  for (long i = 0; endless || i < 100000; i++) {
    step(i);
    if (i == 1000)
      running++;
  }
  ended++;
  return 0;
}

int main(int count, char **arguments) {
  char mode = count > 1 ? arguments[1][0] : 0;
  pthread_t threads[4];
  for (int i = 0; i < 4; i++)
    pthread_create(&threads[i], 0, work, mode == 'r' ? threads : 0);
  while (mode == 'r' && running == 0)
    ;
  if (mode == 'r')
    return 0;
  static char buffer[1 << 16];
  while (mode == 'w' && ended < 4)
    __llvm_profile_write_buffer(buffer);
  for (int i = 0; i < 4; i++)
    pthread_join(threads[i], 0);
}
