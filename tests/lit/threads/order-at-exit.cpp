// What LLVM's runtime would have written is written no later, wherever the archive is named.

// RUN: %clang_builtin -DGUARD -fPIC -fno-exceptions -c %s -o %t.guard.o
// RUN: %build_three_ways -fno-exceptions %s %t.guard.o
// RUN: %like_llvm env=107 -- _exit
// RUN: %like_llvm --status=-6 env=107 -- abort

// Nothing is written to a FILE that a destructor has closed.
// RUN: env MALLOC_PERTURB_=165 %like_llvm --patterns env/p.profraw given=107 -- file-object

// DEFINE: %{first} = %clang_builtin %frontend -Wl,-u,__instrlower_counter_bias %runtime %t.o %t.guard.o
// DEFINE: %{check} = %check --modes plain tick=107 -- %t _exit
// RUN: %clang_tuned %frontend -fPIC -fno-exceptions -c %s -o %t.o
// RUN: %{first} -fuse-ld=bfd -o %t && %{check}
// RUN: %{first} -fuse-ld=lld -no-pie -o %t && %{check}
// RUN: %{first} -fuse-ld=lld -Wl,-z,norelro -o %t && %{check}
// RUN: %{first} -static -o %t && %{check}
// RUN: %{first} -fuse-ld=bfd -shared -o %t.so && clang %t.so -o %t && %{check}
// RUN: %{first} -fuse-ld=lld -shared -o %t.so && clang %t.so -o %t && %{check}

// The list of constructors is read-only again.
// RUN: %if !qemu %{ %like_llvm --status=-11 --patterns env/p.profraw -- write-to-constructors %}

// Timestamps cannot be merged, so there is no second profile for what destructors count.
// RUN: %if llvm17-or-later %{ \
// RUN:   %clang_tuned -fprofile-generate -mllvm -pgo-temporal-instrumentation -fno-exceptions \
// RUN:     %s %t.guard.o %runtime -o %t && \
// RUN:   %check --modes plain,merged tick=107 -- %t return %}

#include <stdio.h>

extern void (*on_teardown)();

#ifdef GUARD

// It is not instrumented, and comes last in the link.
void (*on_teardown)();
static struct Guard {
  ~Guard() { on_teardown(); }
} guard;

#else

#include "ticks.h"
#include <sys/stat.h>

extern "C" int __llvm_profile_set_file_object(FILE *, int);
extern char __init_array_start[] __attribute__((weak));
static FILE *file;

int main(int argc, char **argv) {
  ticks(100);
  atexit([] { ticks(7); });
  SCENARIO("_exit") on_teardown = [] { _exit(0); };
  SCENARIO("abort") on_teardown = abort;
  SCENARIO("return") on_teardown = tick;
  SCENARIO("file-object") {
    mkdir("given", 0777);
    __llvm_profile_set_file_object(file = fopen("given/p.profraw", "w+b"), 0);
    on_teardown = [] { fclose(file), tick(); };
  }
  SCENARIO("write-to-constructors") *(volatile char *)__init_array_start = 0;
}

#endif
