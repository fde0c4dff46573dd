// Code runs before the runtime sets the bias, and after `main`.
// RUN: %compare --options= --options=eager -fprofile-instr-generate --driver-mode=g++ %s
// RUN: %compare --levels=2 -fprofile-instr-generate --driver-mode=g++ -flto -fuse-ld=lld %s

extern "C" int printf(const char *, ...);
extern "C" int atexit(void (*)());

static int triangle(int count) {
  int sum = 0;
  for (int i = 0; i < count; i++)
    sum += i;
  return sum;
}

// The optimiser can run this one at compile time.
struct Table {
  int value;
  Table() : value(triangle(10)) {}
} table;

__attribute__((constructor(101))) static void first() { printf("%d\n", triangle(20)); }

int main() {
  atexit([] { printf("%d\n", triangle(30)); });
  printf("%d\n", table.value);
}
