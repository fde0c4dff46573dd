// RUN: %compare --options= --options=eager -fprofile-instr-generate --driver-mode=g++ -std=c++20 %s
// RUN: %compare --levels=2 -fprofile-instr-generate --driver-mode=g++ -std=c++20 -flto=thin -fuse-ld=lld %s
// RUN: %compare --levels=2 --modes=plain -fprofile-generate --driver-mode=g++ -std=c++20 %s

#include <coroutine>

extern "C" int printf(const char *, ...);

struct Generator {
  struct promise_type {
    int value;
    Generator get_return_object() { return {Handle::from_promise(*this)}; }
    std::suspend_always initial_suspend() { return {}; }
    std::suspend_always final_suspend() noexcept { return {}; }
    std::suspend_always yield_value(int next) { return value = next, std::suspend_always{}; }
    void return_void() {}
    void unhandled_exception() {}
  };
  using Handle = std::coroutine_handle<promise_type>;
  Handle handle;
};

Generator triangles(int count) {
  for (int i = 0; i < count; i++) {
    int sum = 0;
    for (int j = 0; j <= i; j++)
      sum += j;
    if (sum % 3)
      co_yield sum;
  }
}

// Some generators are destroyed in the middle of their loop.
int main() {
  int total = 0;
  for (int wanted = 0; wanted < 12; wanted++) {
    auto [handle] = triangles(20);
    for (int i = 0; i < wanted && (handle.resume(), !handle.done()); i++)
      total += handle.promise().value;
    handle.destroy();
  }
  printf("%d\n", total);
}
