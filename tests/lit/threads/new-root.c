// After chroot the pool's path means another place, and nothing is written there.

// qemu takes "/" for its own prefix.
// UNSUPPORTED: qemu
// REQUIRES: own-mounts
// RUN: %clang_tuned %frontend %s %runtime -o %t
// RUN: rm -rf %t.root && mkdir -p %t.root/%t.profiles/pool
// RUN: %check --modes pool --warning "changed its root.*counts stay in memory" --files 1 tick=107 \
// RUN:   -- %with_own_mounts %t %t.root
// RUN: find %t.root -type f | count 0

#include "ticks.h"

int main(int argc, char **argv) {
  repeat(7, tick);
  ENSURE(chroot(argv[1]) == 0);
  ticks(100);
}
