// Each unit gets its own copy of these, and the linker keeps one.
inline int clamp(int value) { return value > 5 ? 5 : value; }

template <typename T> __attribute__((noinline)) T sum(T length) {
  T total = 0;
  for (T i = 0; i < length; i++)
    total += clamp(i);
  return total;
}

// Units have one of these each, under the same name.
static int local(int value) { return value % 2 ? value : 0; }

int library(int length);
