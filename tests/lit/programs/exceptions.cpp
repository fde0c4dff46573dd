// RUN: %compare --options= --options=eager -fprofile-instr-generate --driver-mode=g++ %s
// RUN: %compare --levels=2 --modes=plain -fprofile-generate --driver-mode=g++ %s

extern "C" int printf(const char *, ...);

int destroyed;
struct Guard {
  ~Guard() {
    if (destroyed++ % 3 == 0)
      destroyed++;
  }
};

static int check(int value) {
  Guard guard;
  if (value % 7 == 6)
    throw value;
  if (value % 11 == 10)
    throw "eleven";
  return value;
}

// The loop is counted, but a throw leaves it early.
static int sum(int from, int to) {
  int total = 0;
  for (int i = from; i < to; i++)
    total += check(i);
  return total;
}

int main() {
  int total = 0;
  for (int i = 0; i < 50; i++) {
    try {
      try {
        total += sum(i, i + 4);
      } catch (int value) {
        if (value % 2)
          throw;
      }
    } catch (...) {
      total++;
    }
  }
  printf("%d %d\n", total, destroyed);
}
