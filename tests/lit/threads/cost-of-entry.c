// How many instructions a function with one counter runs, beyond those of one without.
// REQUIRES: x86-64

// DEFINE: %{library} = %frontend -DLIBRARY -fPIC -shared %s %runtime -o %t.so
// RUN: %clang_tuned %frontend -DLIBRARY -DPROGRAM -fPIE -pie %s %runtime -o %t
// RUN: %check --modes plain counted=2 -- %t 5
// RUN: %clang_tuned %frontend -DLIBRARY -DPROGRAM -O0 %s %runtime -o %t
// RUN: %check --modes plain counted=2 -- %t 5

// A library needs one more, whether it is linked or loaded.
// RUN: %clang_builtin -DPROGRAM %s -o %t.host
// RUN: %clang_tuned %{library} -fuse-ld=bfd
// RUN: %check --modes plain counted=2 -- %t.host 6 %t.so
// RUN: %clang_tuned %{library} -fuse-ld=lld -O0
// RUN: %check --modes plain counted=2 -- %t.host 6 %t.so
// RUN: %clang_tuned %{library} -DOWN_BYTES=4096
// RUN: %check --modes plain counted=2 -- env LD_PRELOAD=%t.so %t.host 6 %t.so

// So does its code in an executable, where the linker rewrites the runtime's TLS descriptor.
// RUN: %clang_tuned %frontend -DLIBRARY -DPROGRAM -fPIC -pie %s %runtime -o %t
// RUN: %check --modes plain counted=2 -- %t 6

// One that is loaded with more thread-locals than fit into static TLS asks the runtime each time.
// RUN: %check --modes plain counted=2 -- %t.host 23 %t.so
// RUN: env GLIBC_TUNABLES=glibc.rtld.optional_static_tls=65536 %check --modes plain counted=2 -- %t.host 6 %t.so

#include "support.h"

#ifdef LIBRARY

#ifdef OWN_BYTES
_Thread_local char own[OWN_BYTES];
#endif

COUNTED(counted)
UNCOUNTED COUNTED(uncounted)

#endif
#ifdef PROGRAM

#include "stepping.h"
#include <dlfcn.h>

static volatile long steps;
static void (*functions[2])(void);
UNCOUNTED static void count_step(int signal) { steps++; }

UNCOUNTED __attribute__((noinline)) static long steps_of(void (*function)(void)) {
  function();
  steps = 0;
  start_stepping();
  function();
  stop_stepping();
  return steps;
}

UNCOUNTED static void *measure(void *unused) {
  steps = steps_of(functions[0]) - steps_of(functions[1]);
  return NULL;
}

UNCOUNTED int main(int argc, char **argv) {
#ifdef LIBRARY
  functions[0] = counted, functions[1] = uncounted;
#else
  void *library = dlopen(argv[2], RTLD_NOW);
  ENSURE(library);
  functions[0] = dlsym(library, "counted"), functions[1] = dlsym(library, "uncounted");
#endif
  signal(SIGTRAP, count_step);
  join(start(measure));
  ENSURE(steps > 0 && steps <= atoi(argv[1]));
}

#endif
