// A coroutine that is destroyed while it is suspended has not run its later lines.
//
// RUN: %precise_clang --driver-mode=g++ -std=c++20 -O0 %s %runtime -o %t && %lines %t | FileCheck %s
// RUN: %precise_clang --driver-mode=g++ -std=c++20 -O2 %s %runtime -o %t && %lines %t | FileCheck %s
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

Task steps() {
  step = 1;                       // CHECK: DA:[[@LINE]],3{{$}}
  co_await std::suspend_always{}; // CHECK: DA:[[@LINE]],3{{$}}
  step = 2;                       // CHECK: DA:[[@LINE]],2{{$}}
  co_await std::suspend_always{}; // CHECK: DA:[[@LINE]],2{{$}}
  step = 3;                       // CHECK: DA:[[@LINE]],1{{$}}
}

int main() {
  for (int resumes = 0; resumes < 4; resumes++) {
    Task task = steps();
    for (int i = 0; i < resumes; i++)
      task.handle.resume();
    task.handle.destroy();        // CHECK: DA:[[@LINE]],4{{$}}
  }
}
