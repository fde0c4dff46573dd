// Allocates in several contexts, through inlined functions and a method that is declared apart from
// its definition. With an argument, it also takes another path and writes two dumps.
extern "C" int __memprof_profile_dump();

static inline __attribute__((always_inline)) char *bytes(int size) { return new char[size]; }

struct Pool {
  char *take(int size);
};

inline __attribute__((always_inline)) char *Pool::take(int size) {
  return bytes(size);
}

__attribute__((noinline)) char *make(int size, int depth) {
  return depth ? make(size, depth - 1) : Pool().take(size);
}

__attribute__((noinline)) char *other() { return make(64, 2); }

char *volatile kept;

int main(int argc, char **) {
  for (volatile int round = 0; round < argc; round = round + 1) {
    kept = make(4096, 0);
    delete[] kept;
    kept = make(16 + round, 1);
    for (int i = 0; i < 5000; i++) kept[i % 16] = 1;
    delete[] kept;
    if (round + 1 < argc) {
      kept = other();
      __memprof_profile_dump();
    }
  }
}
