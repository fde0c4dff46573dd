// When the pool's path leads to another directory or to none, no pool is started there.

// REQUIRES: own-mounts
// UNSUPPORTED: qemu
// RUN: %clang_tuned %frontend %s %runtime -o %t
// RUN: rm -rf %t.other && mkdir -p %t.other/pool
// DEFINE: %{check} = %check --modes pool --warning "a mount hides it; counts stay in memory" --files 1 tick=107
// RUN: %{check} -- %with_own_mounts %t tmpfs %t.profiles
// RUN: %{check} -- %with_own_mounts %t tmpfs %t.profiles/pool
// RUN: %{check} -- %with_own_mounts %t bind %t.profiles %t.other
// RUN: find %t.other -type f | count 0

// Mounts elsewhere change nothing.
// RUN: %check --modes pool --files 2 tick=107 -- %with_own_mounts %t tmpfs %t.other

// RUN: env LLVM_PROFILE_FILE=%t.gone/p%%c.profraw %t run "rm -r %t.gone" 2>&1 | FileCheck %s
// CHECK: instrlower: warning: {{.*}} the directory has been removed with its counts

#include "ticks.h"
#include <sched.h>
#include <sys/mount.h>

int main(int argc, char **argv) {
  repeat(7, tick);
  SCENARIO("tmpfs") ENSURE(unshare(CLONE_NEWNS) == 0 && mount("none", argv[2], "tmpfs", 0, NULL) == 0);
  SCENARIO("bind") ENSURE(mount(argv[3], argv[2], NULL, MS_BIND, NULL) == 0);
  SCENARIO("run") ENSURE(system(argv[2]) == 0);
  ticks(100);
}
