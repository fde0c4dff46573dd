// After a fork, every line that LLVM's ordinary mode shows as covered is covered, and none wraps.
// Inputs/forks.py explains the comments that end lines.

// DEFINE: %{forks} = %python %S/Inputs/forks.py %s %t

// RUN: %clang_builtin %frontend -fcoverage-mapping -O0 %s -o %t.builtin
// RUN: %build_all -fcoverage-mapping %s -o %t.BUILD
// RUN: %{forks} threads-O0,share-O2 exit _exit exec kill daemon double-fork grandchild second-thread loop
// RUN: %if !qemu %{ %{forks} threads-O2,share-O0 exec loop double-fork %}

// RUN: %if !qemu %{ \
// RUN:   %clang_builtin %frontend -fcoverage-mapping -O0 --driver-mode=g++ -xc++ %s -o %t.builtin && \
// RUN:   %build_only share-O2 -fcoverage-mapping --driver-mode=g++ -xc++ %s -o %t.BUILD && \
// RUN:   %{forks} share-O2 exec grandchild %}

// The same with the functions of a library on the stack, which `dlopen` has loaded.
// RUN: %clang_builtin -DHOST %s -o %t.host
// RUN: %clang_builtin %frontend -fcoverage-mapping -O0 -fPIC -shared %s -o %t.builtin
// RUN: %build_two -fcoverage-mapping -fPIC -shared %s -o %t.BUILD
// RUN: %{forks} threads-O0,share-O2 --host %t.host exec daemon second-thread

#include "support.h"

#ifdef HOST

#include <dlfcn.h>

int main(int argc, char **argv) {
  int (*library_main)(int, char **) = dlsym(dlopen(argv[1], RTLD_NOW), "main");
  return library_main(argc - 1, argv + 1);
}

#else

static volatile int sink;
static const char *scenario;

static int is(const char *name) { return strcmp(scenario, name) == 0; }

static void serve(int requests) {
  for (int i = 0; i < requests; i++)
    if (i % 2)
      sink = 1; // @runs
    else if (i > 100)
      sink = 2; // @never
}

// Both processes return from it.
static int split(void) {
  pid_t child = fork();
  if (child < 0)
    return -1; // @never
  if (child == 0)
    return 1; // @runs
  wait(NULL);
  return 0; // @runs
}

static int spawn(int detach) {
  if (split()) {
    serve(4); // @runs
    if (is("grandchild") && split())
      serve(6);
    if (is("exec"))
      execlp("true", "true", NULL), abort();
    if (is("kill"))
      raise(SIGKILL), abort();
    if (is("_exit"))
      _exit(0);
    if (is("exit"))
      exit(0);
  }
  if (!detach)
    return 0; // @runs
  return 1;   // @never
}

// The child of this one never returns from the function that forked.
static int run_program(int detach) {
  pid_t child = fork();
  if (child == 0) {
    execlp("true", "true", NULL); // @runs
    _exit(127);
  }
  wait(NULL);
  if (!detach)
    return 0; // @runs
  return 1;   // @never
}

static int become_daemon(void) {
  if (fork())
    _exit(0);
  if (setsid() < 0)
    return -1; // @never
  if (fork())
    _exit(0);
  return 0;
}

static void *spawn_on_thread(void *unused) {
  pid_t parent = getpid();
  if (spawn(0))
    sink = 3; // @never
  if (getpid() != parent)
    exit(0);
  return NULL;
}

int main(int argc, char **argv) {
  scenario = argv[1];
  serve(1);
  sink = run_program(0);
  if (is("daemon"))
    sink = daemon(1, 1);
  if (is("double-fork") && become_daemon() < 0)
    return 1; // @never
  if (is("second-thread"))
    join(start(spawn_on_thread));
  else
    for (int i = 0; i < (is("loop") ? 3 : 1); i++)
      if (spawn(0))
        sink = 4; // @never
  return 0; // @runs
}

#endif
