// The second profile, of what destructors count, never harms the first or goes elsewhere.

// RUN: %build_three_ways %s
// RUN: rm -rf %t.cwd && mkdir -p %t.cwd/elsewhere && cd %t.cwd
// DEFINE: %{ordinary} = %like_llvm --patterns env/p.profraw,env/p%%m.profraw

// RUN: env LLVM_PROFILE_FILE=limited.profraw %t.threads limit 2>&1 | FileCheck %s -DERROR="file too large"
// RUN: %counts limited.profraw tick=100
// RUN: %check --modes merged tick=107 -- %t.threads limit
// RUN: %{ordinary} --warning "changed the directory" env=100 -- move env
// RUN: %{ordinary} --warning "the profile's name" env=100 -- name env/other.profraw
// RUN: %{ordinary} -- run "rm -r env"

// An absolute name keeps its meaning, and a link is followed.
// RUN: %check --modes plain,merged tick=107 -- %t.threads move elsewhere
// RUN: ln -s target.profraw link && env LLVM_PROFILE_FILE=link %t.threads none
// RUN: %counts target.profraw tick=107

// The disk fills after the first profile, and the second is larger than a page.
// RUN: %if own-mounts && !qemu %{ \
// RUN:   %with_own_mounts sh -ec 'mount -t tmpfs -o size=256k none elsewhere; \
// RUN:     LLVM_PROFILE_FILE=elsewhere/p.profraw %t.threads run "cat /dev/zero >elsewhere/filler || true"; \
// RUN:     %counts elsewhere/p.profraw tick=100' 2>&1 | FileCheck %s -DERROR="no space left on device" %}
// CHECK: instrlower: warning: [[ERROR]]; the profile lacks what destructors counted

#include "ticks.h"
#include <sys/resource.h>
#include <sys/stat.h>

void __llvm_profile_set_filename(const char *);
const char *__llvm_profile_get_filename(void);

#define TIMES_8(x) x x x x x x x x
static volatile int no;
void many_counters(void) { TIMES_8(TIMES_8(TIMES_8(if (no) no = 0;))) }

static char **argv;

__attribute__((destructor)) static void late(void) {
  repeat(7, tick);
  SCENARIO("limit") {
    struct stat first;
    ENSURE(stat(__llvm_profile_get_filename(), &first) == 0);
    ENSURE(setrlimit(RLIMIT_FSIZE, &(struct rlimit){first.st_size * 3 / 2, RLIM_INFINITY}) == 0);
  }
  SCENARIO("move") ENSURE(chdir(argv[2]) == 0);
  SCENARIO("name") __llvm_profile_set_filename(argv[2]);
  SCENARIO("run") ENSURE(system(argv[2]) == 0);
}

int main(int argc, char **arguments) {
  argv = arguments;
  ticks(100);
}
