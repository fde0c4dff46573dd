// Loops without calls, which are left by a fault or a kill, keep the counts that the program itself made.
//
// RUN: %precise_clang -O0 %s %runtime -o %t && %lines %t | FileCheck %s
// RUN: %precise_clang -O2 %s %runtime -o %t && %lines %t | FileCheck %s
// RUN: %precise_clang -O2 -flto=thin %s %runtime -o %t && %lines %t | FileCheck %s
// RUN: %unshared_clang -O2 %s %runtime -o %t && %lines %t | FileCheck %s
#include <setjmp.h>
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

static sigjmp_buf recovery;
static volatile long progress, endless = 1;
static void recover(int signal) { siglongjmp(recovery, 1); }

__attribute__((noinline)) long scan(volatile char *bytes, long size) {
  long zeros = 0;
  for (long i = 0; i < size; i++) { // CHECK: DA:[[@LINE]],1010{{$}}
    if (bytes[i] == 0)              // CHECK: DA:[[@LINE]],1010{{$}}
      zeros++;                      // CHECK: DA:[[@LINE]],1000{{$}}
  }
  return zeros;                     // CHECK: DA:[[@LINE]],0{{$}}
}

// LLVM would make this a call of memset. The pass that faults may count or not.
__attribute__((noinline)) void clear(char *bytes, long size) {
  for (long i = 0; i < size; i++)
    bytes[i] = 0;                   // CHECK: DA:[[@LINE]],10{{[01]}}0{{$}}
  progress = 0;                     // CHECK: DA:[[@LINE]],0{{$}}
}

static void end(int signal) {
  if (progress > 5)
    raise(SIGKILL);
}

static void spin(void) {
  while (endless) {
    if (progress <= 5)
      progress++;                   // CHECK: DA:[[@LINE]],6{{$}}
  }
  progress = 0;                     // CHECK: DA:[[@LINE]],0{{$}}
}

int main(void) {
  long page = getpagesize();
  char *bytes = mmap(0, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  mprotect(bytes + page, page, PROT_NONE);
  signal(SIGSEGV, recover);
  for (volatile int i = 0; i < 20; i++) {
    if (sigsetjmp(recovery, 1))
      continue;                     // CHECK: DA:[[@LINE]],20{{$}}
    i % 2 ? scan(bytes + page - 100, page) : clear(bytes + page - 100, page);
    progress = 0;                   // CHECK: DA:[[@LINE]],0{{$}}
  }
  signal(SIGALRM, end);
  ualarm(1000, 1000);
  spin();                           // CHECK: DA:[[@LINE]],1{{$}}
  return 0;                         // CHECK: DA:[[@LINE]],0{{$}}
}
