// `dlopen` loads 200 libraries, whether or not their thread-locals fit into static TLS, and leaves
// room for one that must have some. Threads count in all of them, those that started earlier too.

// DEFINE: %{library} = %frontend -DLIBRARY -fPIC -shared %s %runtime
// RUN: %clang_builtin -DNEEDS_STATIC_TLS -fPIC -shared %s -o %t.static.so
// RUN: %clang_builtin %s -o %t
// DEFINE: %{run} = %check --modes merged,merged-pool work=3000,1200 -- %t %t.so %t.static.so

// RUN: %clang_tuned %{library} -DOWN_BYTES=1 -o %t.so
// RUN: %{run}
// RUN: %clang_tuned %{library} -DOWN_BYTES=4096 -O0 -fuse-ld=lld -o %t.so
// RUN: %{run}
// RUN: env INSTRLOWER_OPTIONS=share %clang_without_threads %{library} -DOWN_BYTES=4096 -o %t.so
// RUN: %check --modes merged,store work=3000,1200 -- %t %t.so %t.static.so

#ifdef LIBRARY

_Thread_local volatile char own[OWN_BYTES];

double work(int turn, double half) {
  if (turn % 2)
    own[0]++;
  return half + own[0];
}

#elif defined NEEDS_STATIC_TLS

__attribute__((tls_model("initial-exec"))) _Thread_local char buffer[1024];
char *use_buffer(void) { return buffer; }

#else

#include "support.h"
#include <dlfcn.h>
#include <sys/sendfile.h>

enum { LIBRARIES = 200 };
static double (*work[LIBRARIES])(int, double);

// The loader takes each copy for another library.
static void *load_copy(const char *path, int number) {
  char *name;
  ENSURE(asprintf(&name, "%s.%d", path, number) > 0);
  int from = open(path, O_RDONLY), to = creat(name, 0755);
  ENSURE(sendfile(to, from, NULL, 1 << 30) > 0 && close(to) == 0 && close(from) == 0);
  void *library = dlopen(name, RTLD_NOW);
  ENSURE(library && unlink(name) == 0);
  return library;
}

static void *call_all(void *unused) {
  for (int turn = 0; turn < 5; turn++)
    for (int i = 0; i < LIBRARIES; i++)
      ENSURE(work[i](turn, 0.5) == 0.5 + (turn + 1) / 2);
  return NULL;
}

static void *wait_and_call_all(void *unused) { return meet(), call_all(NULL); }

int main(int argc, char **argv) {
  expect_at_meeting(2);
  pthread_t early = start(wait_and_call_all);
  for (int i = 0; i < LIBRARIES; i++)
    ENSURE(work[i] = dlsym(load_copy(argv[1], i), "work"));
  ENSURE(dlopen(argv[2], RTLD_NOW));
  pthread_t late = start(call_all);
  meet();
  call_all(NULL);
  join(early), join(late);
}

#endif
