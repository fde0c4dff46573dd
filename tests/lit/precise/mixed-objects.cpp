// Objects with and without the option link together, in either order, though both have an inline function.
//
// RUN: %precise_clang -O2 -c %s -DMAIN -o %t.main.o && %imprecise_clang -O2 -c %s -o %t.other.o
// RUN: %imprecise_clang %t.main.o %t.other.o %runtime -o %t && %lines %t | FileCheck %s
// RUN: %imprecise_clang %t.other.o %t.main.o %runtime -fuse-ld=bfd -o %t && %lines %t | FileCheck %s
#include <unistd.h>

inline int both(int n) {
  if (n == 0)   // CHECK: DA:[[@LINE]],4{{$}}
    _exit(0);   // CHECK: DA:[[@LINE]],1{{$}}
  return n - 1; // CHECK: DA:[[@LINE]],3{{$}}
}

int other(int n);

#ifdef MAIN
int main(int argc, char **) {
  int n = both(other(argc + 2)); // CHECK: DA:[[@LINE]],1{{$}}
  both(n);                       // CHECK: DA:[[@LINE]],1{{$}}
  return 1;                      // CHECK: DA:[[@LINE]],0{{$}}
}
#else
int other(int n) { return both(both(n)); }
#endif
