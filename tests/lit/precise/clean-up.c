// These macros of glibc's put several regions around the lines between them, and call setjmp.
//
// RUN: %precise_clang -O2 %s %runtime -o %t && %lines %t | FileCheck %s
#include <pthread.h>

int step;
void clean(void *unused) { step++; }

void *work(void *unused) {
  pthread_cleanup_push(clean, 0);
  step++;          // CHECK: DA:[[@LINE]],1{{$}}
  pthread_exit(0); // CHECK: DA:[[@LINE]],1{{$}}
  step++;          // CHECK: DA:[[@LINE]],0{{$}}
  pthread_cleanup_pop(1);
  return 0;        // CHECK: DA:[[@LINE]],0{{$}}
}

int main(void) {
  pthread_t thread;
  pthread_create(&thread, 0, work, 0);
  pthread_join(thread, 0);
}
