// Coroutines start on main's thread, and then run on two others while main runs the same code.
// One that kept main's bias would count in main's file.

// RUN: %clang_tuned --driver-mode=g++ -std=c++20 %frontend %s %runtime -o %t
// RUN: %check work=6,9000009,3000003 -- %t
// RUN: %counts %t.profiles/pool/p-*-0.profraw work=4,3000009,1000003

// RUN: %clang_eager --driver-mode=g++ -std=c++20 %frontend %s %runtime -o %t
// RUN: %check work=6,9000009,3000003 -- %t
// RUN: %counts %t.profiles/pool/p-*-0.profraw work=4,3000009,1000003

// RUN: %clang_tuned --driver-mode=g++ -std=c++20 %frontend -flto=thin -fuse-ld=lld %s %runtime -o %t
// RUN: %check work=6,9000009,3000003 -- %t
// RUN: %counts %t.profiles/pool/p-*-0.profraw work=4,3000009,1000003

#include "support.h"
#include <coroutine>

struct Task {
  struct promise_type {
    Task get_return_object() { return {std::coroutine_handle<promise_type>::from_promise(*this)}; }
    std::suspend_never initial_suspend() { return {}; }
    std::suspend_never final_suspend() noexcept { return {}; }
    void return_void() {}
    void unhandled_exception() {}
  };
  std::coroutine_handle<> handle;
};

static volatile long sink;

// Once inlined, its counters are updated by the coroutine itself.
C_NAME __attribute__((always_inline)) inline void work(long rounds) {
  for (long i = 0; i < rounds; i++)
    if (i % 3 == 0)
      sink = i;
}

static Task coroutine() {
  work(3);
  co_await std::suspend_always{};
  work(3000000);
}

// The thread has no slab until the coroutine claims one.
UNCOUNTED static void *resume(void *frame) {
  meet();
  __builtin_coro_resume(frame);
  return nullptr;
}

int main() {
  pthread_t threads[2];
  expect_at_meeting(3);
  for (pthread_t &thread : threads)
    pthread_create(&thread, nullptr, resume, coroutine().handle.address());
  Task own = coroutine();
  meet();
  own.handle.resume();
  for (pthread_t thread : threads)
    join(thread);
}
