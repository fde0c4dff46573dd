inline int twice(int x) { return 2 * x; }
inline int limit(int x) { return x > 40 ? twice(20) : x; }

__attribute__((noinline)) inline int walk(int x) {
  if (x % 3 == 0)
    return limit(twice(x)) + twice(x);
  return x % 5 ? limit(x) : walk(x + 1);
}

// Its guard function is local, in a group that the linker deduplicates.
template <int N> struct Once {
  static int value;
};
int start();
template <int N> int Once<N>::value = limit(twice(start() + N));

int other(int);
