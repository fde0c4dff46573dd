// RUN: %clang_tuned %frontend -DLIBRARY=linked -fPIC -shared -fuse-ld=bfd %s %runtime -o %t.linked.so
// RUN: %clang_tuned %frontend -DLIBRARY=loaded -fPIC -shared -fuse-ld=lld %s %runtime -o %t.loaded.so
// RUN: %clang_tuned %frontend %s %t.linked.so %runtime -rdynamic -o %t

// DEFINE: %{all_modes} = --modes plain,merged,pool,merged-pool,store
// DEFINE: %{always} = called_early=2 linked_destructor=1

// RUN: %check %{all_modes} %{always} tick=4000000 linked=4000000 loaded=4000000 \
// RUN:   loaded_destructor=1 called_late=2 -- %t together %t.loaded.so
// RUN: %check --modes merged,pool --runs 2 tick=8000000 linked=8000000 -- %t together %t.loaded.so

// RUN: %check %{all_modes} %{always} --files 1..8 loaded=400 loaded_destructor=200 -- %t reload %t.loaded.so

// Slabs stay mapped at exit, however and whenever the library was loaded.
// RUN: %check %{always} loaded=2..1000000000000 -- %t running-at-exit %t.loaded.so
// RUN: %check %{always} loaded=2..1000000000000 -- env LOAD_EARLY=%t.loaded.so %t running-at-exit %t.loaded.so

// A thread that counts before the executable's constructors have run has a file too.
// RUN: %check --modes pool,store --status=-9 called_early=2 -- %t killed %t.loaded.so

// Each image keeps its copy of the runtime to itself.
// RUN: llvm-nm --dynamic %t %t.linked.so %t.loaded.so | FileCheck %s --implicit-check-not=__instrlower
// CHECK: T called_early

#include "support.h"
#include <dlfcn.h>

#ifdef LIBRARY

#define JOINED(a, b) a##b
#define DESTRUCTOR_OF(library) JOINED(library, _destructor)
#define IS_linked 1
#define IS_loaded 0
#define IS_LINKED(library) JOINED(IS_, library)

void called_early(void), called_late(void);
COUNTED(LIBRARY)

__attribute__((destructor(101))) void DESTRUCTOR_OF(LIBRARY)(void) { called_late(); }

#if IS_LINKED(LIBRARY)
static void *call_early(void *unused) {
  called_early();
  meet();
  sleep_forever();
  return NULL;
}

__attribute__((constructor)) static void before_the_executable(void) {
  called_early();
  expect_at_meeting(2);
  start(call_early);
  meet();
  if (getenv("LOAD_EARLY"))
    ENSURE(dlopen(getenv("LOAD_EARLY"), RTLD_NOW));
}
#endif

#else

COUNTED(tick)
COUNTED(called_early)
COUNTED(called_late)
void linked(void);
static void (*loaded)(void);

static void *load(const char *path) {
  void *library = dlopen(path, RTLD_NOW);
  ENSURE(library && (loaded = dlsym(library, "loaded")));
  return library;
}

static void *call_all(void *unused) {
  for (int i = 0; i < 1000000; i++)
    tick(), linked(), loaded();
  return NULL;
}

// It outlives every copy of the library.
static void *serve(void *unused) {
  for (;;)
    meet(), loaded(), meet();
}

static void *spin(void *unused) {
  loaded();
  meet();
  for (;;)
    linked(), loaded();
}

// Gives a library's threads time to run between its last destructor and the end of the process.
static void linger(void) { usleep(10000); }
__attribute__((destructor)) static void linger_after_all_destructors(void) {
  extern int __cxa_atexit(void (*)(void), void *, void *);
  __cxa_atexit(linger, NULL, NULL);
}

int main(int argc, char **argv) {
  SCENARIO("together") {
    load(argv[2]);
    pthread_t threads[] = {start(call_all), start(call_all), start(call_all), start(call_all)};
    for (int i = 0; i < 4; i++)
      join(threads[i]);
  }
  SCENARIO("reload") {
    use_one_arena();
    expect_at_meeting(2);
    start(serve);
    long early_pages = 0;
    for (int i = 0; i < 200; i++) {
      void *library = load(argv[2]);
      meet(), loaded(), meet();
      dlclose(library);
      if (i == 10)
        early_pages = mapped_pages();
    }
    // A leak of one page for each load would show; a step of the heap does not.
    ENSURE(mapped_pages() < early_pages + 100);
  }
  SCENARIO("running-at-exit") {
    load(argv[2]);
    expect_at_meeting(3);
    start(spin), start(spin);
    meet();
  }
  SCENARIO("killed") raise(SIGKILL);
}

#endif
