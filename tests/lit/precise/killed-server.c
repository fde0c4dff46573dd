// A server that is killed while it waits has not shut down cleanly.
//
// RUN: %precise_clang -O0 %s %runtime -o %t && %lines %t | FileCheck %s
// RUN: %precise_clang -O2 %s %runtime -o %t && %lines %t | FileCheck %s
//
// A pool serves as well as a store.
// RUN: %unshared_clang -O2 %s %runtime -o %t.pool && rm -rf %t.files
// RUN: env LLVM_PROFILE_FILE=%t.files/%%m%%c.profraw not --crash %t.pool
// RUN: %front_end report --profile=%t.files --object=%t.pool --include=%s --lcov=- | FileCheck %s
//
// LLVM's tools give the report that they give without the option, which is wrong.
// RUN: %writer merge --for-llvm %release %t.store -o %t.profdata
// RUN: llvm-cov export -format=lcov %t -instr-profile=%t.profdata > %t.ours 2> %t.said
// RUN: count 0 < %t.said
// RUN: %imprecise_clang -O2 %s %runtime -o %t && %lines %t | FileCheck %s --check-prefix=WRONG
// RUN: %writer merge --for-llvm %release %t.store -o %t.profdata
// RUN: llvm-cov export -format=lcov %t -instr-profile=%t.profdata | diff - %t.ours
#include <signal.h>
#include <stdio.h>

static int next(void) {
  static const char *requests = "ppp";
  if (!*requests)
    raise(SIGKILL);
  return *requests++; // CHECK: DA:[[@LINE]],3{{$}}
}

int main(void) {
  int request;
  while ((request = next())) { // CHECK: DA:[[@LINE]],4{{$}}
    if (request == 'p')        // CHECK: DA:[[@LINE]],3{{$}}
      puts("pong");            // CHECK: DA:[[@LINE]],3{{$}}
    else
      puts("unknown");         // CHECK: DA:[[@LINE]],0{{$}}
  }
  puts("clean shutdown");      // CHECK: DA:[[@LINE]],0{{$}}
}                              // WRONG: DA:[[@LINE-1]],1{{$}}
