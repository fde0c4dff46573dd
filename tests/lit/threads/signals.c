// RUN: %clang_tuned %frontend %s %runtime -o %t.tuned
// RUN: %clang_eager %frontend %s %runtime -o %t.eager
// RUN: %check tick=20 -- %t.tuned first-count-in-handler
// RUN: %check -- %t.tuned storm
// RUN: %check -- %t.eager storm
// RUN: %check tick=1 -- %t.tuned cancelled

#include "support.h"
#include <stdatomic.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/time.h>

COUNTED(tick)

static atomic_long ticks, handled;

static void handler(int number) {
  tick();
  handled++;
}

// The handler has 8 KiB of stack beyond the kernel's frame, and then a guard page.
UNCOUNTED static void *raise_before_counting(void *unused) {
  size_t frame = getauxval(AT_MINSIGSTKSZ) ?: sysconf(_SC_MINSIGSTKSZ);
  size_t size = frame + 8192, page = getauxval(AT_PAGESZ);
  char *pages = mmap(NULL, size + page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  mprotect(pages, page, PROT_NONE);
  ENSURE(sigaltstack(&(stack_t){.ss_sp = pages + page, .ss_size = size}, NULL) == 0);
  errno = EDOM;
  raise(SIGALRM);
  ENSURE(errno == EDOM);
  meet();
  return NULL;
}

static void mask_alarm(int how) UNCOUNTED;
static void mask_alarm(int how) {
  sigset_t alarm;
  sigemptyset(&alarm);
  sigaddset(&alarm, SIGALRM);
  pthread_sigmask(how, &alarm, NULL);
}

// Signals land while the thread claims a slab, and while it updates the handler's counter.
UNCOUNTED static void *tick_under_fire(void *unused) {
  mask_alarm(SIG_UNBLOCK);
  for (int i = 0; i < 100000; i++)
    tick();
  ticks += 100000;

  sigset_t blocked;
  pthread_sigmask(SIG_BLOCK, NULL, &blocked);
  ENSURE(!sigismember(&blocked, SIGALRM) && !sigismember(&blocked, SIGTERM));
  return NULL;
}

UNCOUNTED static void *count_with_cancellation_pending(void *unused) {
  pthread_cancel(pthread_self());
  tick();
  return NULL;
}

int main(int argc, char **argv) {
  sigaction(SIGALRM, &(struct sigaction){.sa_handler = handler, .sa_flags = SA_ONSTACK}, NULL);
  SCENARIO("first-count-in-handler") {
    expect_at_meeting(21);
    for (int i = 0; i < 20; i++)
      start(raise_before_counting);
    meet();
  }
  SCENARIO("storm") {
    mask_alarm(SIG_BLOCK);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 100}, {0, 100}}, NULL);
    for (int i = 0; i < 100; i++) {
      pthread_t other = start(tick_under_fire);
      join(start(tick_under_fire));
      join(other);
    }
#ifdef __x86_64__
    printf("tick=%ld\n", ticks + handled);
#else
    // An update is a load, an add and a store. A handler that runs between them loses its count.
    printf("tick=%ld..%ld\n", ticks, ticks + handled);
#endif
  }
  SCENARIO("cancelled") join(start(count_with_cancellation_pending));
}
