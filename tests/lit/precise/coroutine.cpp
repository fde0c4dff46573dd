// A coroutine that is destroyed while it is suspended has not run its later lines.
//
// RUN: %precise_clang --driver-mode=g++ -std=c++20 -O0 %s %runtime -o %t && %lines %t | FileCheck %s
// RUN: %precise_clang --driver-mode=g++ -std=c++20 -O2 %s %runtime -o %t && %lines %t 2> %t.said | FileCheck %s
// RUN: FileCheck %s --check-prefix=SAID < %t.said
#include <coroutine>

struct Task {
  struct promise_type {
    Task get_return_object() { return {std::coroutine_handle<promise_type>::from_promise(*this)}; }
    std::suspend_always initial_suspend() { return {}; }
    std::suspend_always final_suspend() noexcept { return {}; }
    void return_void() {}
    void unhandled_exception() {}
  };
  std::coroutine_handle<> handle;
};

volatile int step;
struct Local {
  ~Local() { step = 0; }
};

Task steps() {
  step = 1;                       // CHECK: DA:[[@LINE]],3{{$}}
  {
    Local local;
    co_await std::suspend_always{}; // CHECK: DA:[[@LINE]],3{{$}}
    step = 2;                     // CHECK: DA:[[@LINE]],2{{$}}
  }
  co_await std::suspend_always{}; // CHECK: DA:[[@LINE]],2{{$}}
  step = 3;                       // CHECK: DA:[[@LINE]],1{{$}}
}

Task endless() {
  for (Local outer;;) {
    Local inner;                    // CHECK: DA:[[@LINE]],4{{$}}
    if (step == 9)
      co_return;                    // CHECK: DA:[[@LINE]],0{{$}}
    co_await std::suspend_always{}; // CHECK: DA:[[@LINE]],4{{$}}
    step = 4;                       // CHECK: DA:[[@LINE]],3{{$}}
  }
}

Task counted() {
  for (int i = 0; i < 5; i++) {
    co_await std::suspend_always{}; // CHECK: DA:[[@LINE]],4{{$}}
  }
  step = 5;                         // CHECK: DA:[[@LINE]],0{{$}}
}

// SAID: uncertain: counted(), endless(), steps(){{$}}
Task finishes() {
  Local local;
  co_await std::suspend_always{};
}

int main() {
  Task early = counted(), whole = finishes();
  for (int i = 0; i < 4; i++)
    early.handle.resume();
  whole.handle.resume(), whole.handle.resume();
  early.handle.destroy(), whole.handle.destroy();
  Task generator = endless();
  for (int resumes = 0; resumes < 4; resumes++) {
    Task task = steps();
    for (int i = 0; i < resumes; i++)
      task.handle.resume();
    generator.handle.resume();
    task.handle.destroy();        // CHECK: DA:[[@LINE]],4{{$}}
  }
  generator.handle.destroy();
}
