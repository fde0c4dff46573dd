// LLVM's runtime reads the environment after the program's constructors.

// RUN: %build_three_ways %s
// DEFINE: %{from_pool} = %like_llvm --patterns env/p%%m%%c.profraw
// RUN: %like_llvm --runs 2 new=107 -- set new/p.profraw
// RUN: %like_llvm new=107 -- set new/p%%m%%c.profraw
// RUN: %like_llvm --status=-9 new=107 -- set new/p%%m%%c.profraw kill
// RUN: %{from_pool} env=107 -- set env/p%%m%%c.profraw
// RUN: %{from_pool} new=107 -- unset
// RUN: rm -rf %t.cwd && mkdir -p %t.cwd/new && cd %t.cwd
// RUN: env LLVM_PROFILE_FILE=out/p%%c.profraw %t.threads move new
// RUN: %counts new/out tick=107
// RUN: find out -type f | count 0

// `share` has no pool, but follows too.
// RUN: env LLVM_PROFILE_FILE=old/p%%c.profraw %t.share set shared/p.profraw
// RUN: %counts shared tick=107

// Where LLVM's constructor is not the last, it has mapped a file of its own.
// RUN: %clang_tuned --driver-mode=g++ %frontend -static -Wl,-u,__cxa_allocate_exception -xc %s -xnone %runtime -o %t
// RUN: env LLVM_PROFILE_FILE=old/p.profraw %t set late/p%%m%%c.profraw 2>&1 | FileCheck %s
// RUN: %counts late tick=107
// CHECK: instrlower: warning: late/p%m%c.profraw: {{.*}} only at exit

#include "ticks.h"
#include <sys/stat.h>

UNCOUNTED __attribute__((constructor)) static void early(int argc, char **argv) {
  for (int i = 0; i < 7; i++)
    tick();
  SCENARIO("set") setenv("LLVM_PROFILE_FILE", argv[2], 1);
  SCENARIO("unset") unsetenv("LLVM_PROFILE_FILE"), mkdir("new", 0777), ENSURE(chdir("new") == 0);
  SCENARIO("move") ENSURE(chdir(argv[2]) == 0);
}

int main(int argc, char **argv) {
  ticks(100);
  if (argc > 3)
    raise(SIGKILL);
}
