// Linux allows a process 65,530 mappings. 40 libraries with 1,000 threads fit if a slab needs one.

// qemu has mappings of its own.
// UNSUPPORTED: qemu
// RUN: rm -rf %t.libraries && mkdir %t.libraries
// RUN: %clang_tuned %frontend -DLIBRARY -fPIC -shared %s %runtime -o %t.libraries/0.so
// RUN: cp %t.libraries/0.so %t.libraries/1.so && cp %t.libraries/0.so %t.libraries/2.so
// RUN: %clang_builtin %s -o %t
// RUN: %check --modes merged,pool work=1200 -- %t %t.libraries

// Under a lower limit, the rest of the threads count in memory.
// RUN: echo 1400 > %t.limit
// RUN: %if own-mounts %{ %check --modes pool --files 1045..1055 work=1200 --warning "(.*\n)*.*raise vm.max_map_count" -- \
// RUN:   %with_own_mounts sh -c "mount --bind %t.limit /proc/sys/vm/max_map_count && %t %t.libraries" %}

#ifdef LIBRARY

void work(void) {}

#else

#include "support.h"
#include <dlfcn.h>
#include <linux/magic.h>
#include <sys/statfs.h>

enum { LIBRARIES = 3, THREADS = 400 };
static void (*work[LIBRARIES])(void);

static void *call_all(void *unused) {
  for (int i = 0; i < LIBRARIES; i++)
    work[i]();
  meet();
  sleep_forever();
  return NULL;
}

static int mappings(void) {
  FILE *maps = fopen("/proc/self/maps", "r");
  int lines = 0;
  for (int byte; (byte = getc(maps)) != EOF;)
    lines += byte == '\n';
  fclose(maps);
  return lines;
}

int main(int argc, char **argv) {
  for (int i = 0; i < LIBRARIES; i++) {
    char *path;
    ENSURE(asprintf(&path, "%s/%d.so", argv[1], i) > 0);
    ENSURE((work[i] = dlsym(dlopen(path, RTLD_NOW), "work")));
  }
  int before = mappings();
  expect_at_meeting(2);
  for (int i = 0; i < THREADS; i++)
    start(call_all), meet();
  struct statfs directory;
  ENSURE(statfs(argv[1], &directory) == 0);
  int for_each_slab = directory.f_type == OVERLAYFS_SUPER_MAGIC ? 2 : 1;
  // A thread's own stack and guard are two.
  ENSURE(mappings() - before < THREADS * (2 + LIBRARIES * for_each_slab) + 200);
}

#endif
