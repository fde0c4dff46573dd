// DEFINE: %{truth} = preinit=1 constructor=3 destructor=3 exit_handler=1 \
// DEFINE:   thread_local_destructor=3 key_destructor=8

// RUN: %clang_tuned --driver-mode=g++ %frontend -fPIC -ffunction-sections -c %s -o %t.o
// RUN: %clang_builtin --driver-mode=g++ %frontend %t.o %runtime -fuse-ld=bfd -Wl,--gc-sections -o %t
// RUN: %check --modes plain,merged,pool,store %{truth} -- %t
// RUN: %check --modes plain,store constructor=1 -- env EXIT_EARLY=1 %t
// RUN: %clang_builtin --driver-mode=g++ %frontend %t.o %runtime -fuse-ld=lld -no-pie -Wl,--gc-sections -o %t
// RUN: %check %{truth} -- %t
// RUN: %clang_builtin --driver-mode=g++ %frontend %t.o %runtime -static -o %t
// RUN: %check %{truth} -- %t

#include "support.h"

COUNTED(preinit)
COUNTED(constructor)
COUNTED(destructor)
COUNTED(exit_handler)
COUNTED(thread_local_destructor)
COUNTED(key_destructor)

__attribute__((section(".preinit_array"), used)) static void (*before_libc)() = preinit;

__attribute__((constructor(101))) static void first() {
  constructor();
  if (getenv("EXIT_EARLY"))
    exit(0);
}
__attribute__((constructor)) static void early() { constructor(); }
__attribute__((destructor)) static void late() { destructor(); }
__attribute__((destructor(101))) static void last() { destructor(); }

static struct Global {
  Global() { constructor(); }
  ~Global() { destructor(); }
} global;

static thread_local struct Local {
  volatile int used;
  ~Local() { thread_local_destructor(); }
} local;

static pthread_key_t key;

// Asks to be run again, for all of the four rounds that glibc allows.
static void destroy_key(void *value) {
  key_destructor();
  pthread_setspecific(key, value);
}

static void *body(void *) {
  local.used = 1;
  pthread_setspecific(key, &key);
  return nullptr;
}

int main() {
  atexit(exit_handler);
  pthread_key_create(&key, destroy_key);
  local.used = 1;
  join(start(body));
  join(start(body));
}
