// A call that must be a tail call stays one: these would overflow the stack.
//
// RUN: %precise_clang -O0 %s %runtime -o %t && %lines %t | FileCheck %s
// RUN: %precise_clang -O2 %s %runtime -o %t && %lines %t | FileCheck %s
#include <unistd.h>

int odd(int n);

__attribute__((noinline)) int even(int n) {
  if (n == 0)
    _exit(0);                                 // CHECK: DA:[[@LINE]],1{{$}}
  __attribute__((musttail)) return odd(n - 1); // CHECK: DA:[[@LINE]],5000000{{$}}
}

__attribute__((noinline)) int odd(int n) { __attribute__((musttail)) return even(n - 1); }

int main(void) {
  even(10000000); // CHECK: DA:[[@LINE]],1{{$}}
  return 1;       // CHECK: DA:[[@LINE]],0{{$}}
}
