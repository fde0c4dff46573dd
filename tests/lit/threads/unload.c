// What a library's destructors give back must be harmless at exit, and leak nothing after dlclose.

// RUN: %clang_tuned %frontend -DLIBRARY -fPIC -shared %s %runtime -o %t.so
// RUN: cp %t.so %t.other.so
// RUN: %clang_builtin -DEARLY_LOADER -fPIC -shared %s -o %t.early.so
// RUN: %clang_builtin %s %t.early.so -o %t

// The file is free at once, even while the thread that counted in it lives on.
// RUN: %check --modes pool --files 2 work=2 -- %t unmapped %t.so

// Any library unmaps what another left, whichever threads load them.
// RUN: %check --modes merged,pool,store work=300 -- %t take-turns %t.so %t.other.so

// At exit, a library that another's constructor loaded takes it for dlclose. A thread is inside one of
// its functions, and a later exit handler calls it again.
// RUN: %check --modes merged work=1 spin=1 -- env LOAD_EARLY=%t.so %t exit %t.so
// RUN: %check --modes pool,store work=2 spin=1 -- env LOAD_EARLY=%t.so %t exit %t.so

#ifdef LIBRARY

__attribute__((noinline)) void work(void) { __asm__ volatile(""); }

void spin(void (*report)(void)) {
  for (;;)
    report();
}

#else

#include "support.h"
#include <dlfcn.h>

#ifdef EARLY_LOADER

__attribute__((constructor)) static void load_early(void) {
  if (getenv("LOAD_EARLY"))
    ENSURE(dlopen(getenv("LOAD_EARLY"), RTLD_NOW));
}

#else

static void (*work)(void), (*spin)(void (*)(void));

static void *load(const char *path) {
  void *library = dlopen(path, RTLD_NOW);
  ENSURE(library && (work = dlsym(library, "work")) && (spin = dlsym(library, "spin")));
  return library;
}

static void *serve(void *unused) {
  for (;;)
    meet(), work(), meet();
}

static void *load_and_unload(void *path) {
  void *library = load(path);
  meet(), work(), meet();
  dlclose(library);
  return NULL;
}

// qemu fills the rest of a short file's large page from /dev/zero.
static int mapped_profiles(void) {
  FILE *maps = fopen("/proc/self/maps", "r");
  int count = 0;
  for (char line[4096]; fgets(line, sizeof line, maps);)
    count += strstr(line, " rw-s ") && !strstr(line, "/dev/zero");
  fclose(maps);
  return count;
}

static volatile long rounds;
static void count_round(void) { rounds++; }
static void *spin_forever(void *unused) { return spin(count_round), NULL; }

static void wait_for_rounds(void) {
  for (long goal = rounds + 1000; rounds < goal;)
    usleep(100);
}

static void after_all_destructors(void) {
  if (spin && getenv("LOAD_EARLY"))
    wait_for_rounds(), work();
}

__attribute__((destructor)) static void register_last_handler(void) {
  extern int __cxa_atexit(void (*)(void), void *, void *);
  __cxa_atexit(after_all_destructors, NULL, NULL);
}

int main(int argc, char **argv) {
  expect_at_meeting(2);
  start(serve);
  SCENARIO("unmapped") {
    void *library = load(argv[2]);
    meet(), work(), meet();
    ENSURE(mapped_profiles() == 2);
    dlclose(library);
    ENSURE(mapped_profiles() == 0);
  }
  SCENARIO("take-turns") {
    use_one_arena();
    long early_pages = 0;
    for (int i = 0; i < 150; i++) {
      pthread_t loader;
      ENSURE(pthread_create(&loader, NULL, load_and_unload, argv[2 + i % 2]) == 0);
      join(loader);
      if (i == 10)
        early_pages = mapped_pages();
    }
    ENSURE(mapped_pages() < early_pages + 100);
  }
  SCENARIO("exit") {
    load(argv[2]);
    work();
    start(spin_forever);
    wait_for_rounds();
  }
}

#endif
#endif
