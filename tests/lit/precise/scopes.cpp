// clang shares a scope's destructors between all the ways out of it.
//
// RUN: %precise_clang --driver-mode=g++ -O0 %s %runtime -o %t && %lines %t | FileCheck %s
// RUN: %precise_clang --driver-mode=g++ -O2 %s %runtime -o %t && %lines %t | FileCheck %s
#include <unistd.h>

int step;
void leave() {
  if (++step == 2)
    throw 1.0;
}
void stay() {
  if (step < 0)
    throw 1;
}
struct Local {
  bool exits = false;
  ~Local() {
    if (exits)
      _exit(0);
  }
};

int after_a_loop() {
  Local outer;
  leave();                     // CHECK: DA:[[@LINE]],2{{$}}
  for (volatile int i = 0; i < 3; i = i + 1) {
    try {
      stay();                  // CHECK: DA:[[@LINE]],1{{$}}
      if (step > 0)
        break;
    } catch (int) {
      if (step > 0)
        continue;
    }
    Local inner;               // CHECK: DA:[[@LINE]],0{{$}}
  }
  return 1;                    // CHECK: DA:[[@LINE]],1{{$}}
}

void in_a_destructor(bool exits) {
  for (;;) {
    Local local{exits};        // CHECK: DA:[[@LINE]],2{{$}}
    if (step > 0)
      break;                   // CHECK: DA:[[@LINE]],2{{$}}
    step++;                    // CHECK: DA:[[@LINE]],0{{$}}
  }
  step++;                      // CHECK: DA:[[@LINE]],1{{$}}
}

int main() {
  after_a_loop();
  try {
    after_a_loop();
  } catch (double) {
  }
  in_a_destructor(false);
  in_a_destructor(true);
}
