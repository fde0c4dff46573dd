// When a process dies, the counts of each thread that is blocked in a system call are exact.

// RUN: %build_all %s -o %t.BUILD
// DEFINE: %{truth} = entered=24 left=0 tick=6000 descend=24,18 serve=6,6000,1500
// RUN: %check_all --status=-9 %{truth} -- %t.BUILD 9
// RUN: %check_all --status=-11 %{truth} -- %t.BUILD 11

// In C++, calls may throw as well.
// RUN: %build_two --driver-mode=g++ -xc++ %s -o %t.BUILD
// RUN: %check_two --status=-15 %{truth} -- %t.BUILD 15

// So in a library.
// RUN: %build_two -fPIC -shared %s -o %t.BUILD.so
// RUN: cp %t.share-O2.so %t.so && clang %t.so -o %t
// RUN: %check_two --status=-9 %{truth} -- sh -c "cp %t.BUILD.so %t.so && exec %t 9"

#include "support.h"
#include <poll.h>
#include <sys/syscall.h>

static volatile long sink, rounds = 1000;
static int never_written[2];

// These are inlined, and `share` works their counts out from those of others.
C_NAME void entered(void) { sink = 1; }
C_NAME void left(void) { sink = 2; }
C_NAME void tick(void) { sink = 3; }

// A system call with no call to a function, as code that does without the C library makes them.
UNCOUNTED __attribute__((always_inline)) static inline void read_directly(int descriptor, char *byte) {
#ifdef __x86_64__
  long result = SYS_read;
  __asm__ volatile("syscall" : "+a"(result) : "D"(descriptor), "S"(byte), "d"(1) : "rcx", "r11", "memory");
#else
  register long x0 __asm__("x0") = descriptor, x1 __asm__("x1") = (long)byte;
  register long x2 __asm__("x2") = 1, x8 __asm__("x8") = SYS_read;
  __asm__ volatile("svc 0" : "+r"(x0) : "r"(x1), "r"(x2), "r"(x8) : "memory");
#endif
}

enum { WAYS = 6 };
static volatile pid_t about_to_block[WAYS];
static _Thread_local pid_t own_id;

UNCOUNTED __attribute__((always_inline)) static inline void block(long way) {
  static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
  char byte;
  about_to_block[way] = own_id;
  switch (way) {
  case 0: sink = read(never_written[0], &byte, 1); break;
  case 1: poll(NULL, 0, -1); break;
  case 2: sleep(1000); break;
  case 3: pthread_mutex_lock(&mutex), pthread_mutex_lock(&mutex); break;
  case 4: pause(); break;
  case 5: read_directly(never_written[0], &byte); break;
  }
}

C_NAME __attribute__((noinline)) void descend(long way, int depth) {
  entered();
  if (depth)
    descend(way, depth - 1);
  else
    block(way);
  left();
}

C_NAME void *serve(void *way) {
  own_id = gettid();
  for (long i = 0; i < rounds; i++) {
    tick();
    if (i % 4 == 0)
      sink = i;
  }
  descend((long)way, 3);
  left();
  return NULL;
}

UNCOUNTED static int is_asleep(pid_t thread) {
  char text[256], state;
  sprintf(text, "/proc/self/task/%d/stat", thread);
  FILE *file = fopen(text, "r");
  ENSURE(file && fscanf(file, "%*d (%*[^)]) %c", &state) == 1);
  fclose(file);
  return state == 'S';
}

// The argument is the signal to die of.
UNCOUNTED int main(int argc, char **argv) {
  ENSURE(pipe(never_written) == 0);
  for (long way = 0; way < WAYS; way++) {
    pthread_t thread;
    pthread_create(&thread, NULL, serve, (void *)way);
    while (!about_to_block[way] || !is_asleep(about_to_block[way]))
      usleep(100);
  }
  raise(atoi(argv[1]));
}
