// Stands in for a workload in the executable, and passes each call on to the real one in libjob.so.
#include <dlfcn.h>

#include "harness.h"

static uint64_t (*library_work)(void);

static void *checked(void *result) {
  if (!result) fail(dlerror());
  return result;
}

void prepare(const char *argument) {
  void *library = checked(dlopen("libjob.so", RTLD_NOW));
  void (*library_prepare)(const char *) = checked(dlsym(library, "prepare"));
  library_work = checked(dlsym(library, "work"));
  library_prepare(argument);
}

uint64_t work(void) { return library_work(); }
