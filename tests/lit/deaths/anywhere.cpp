// No death wraps a count, in the shapes of code that each of our mechanisms rearranges.
// REQUIRES: trap-flag
// RUN: %every_instruction %s -O2
// RUN: %every_instruction %s -O0

extern "C" void step_through(void (*)());
#define APART __attribute__((noinline))

volatile int one = 1, sink;
unsigned char bytes[420];

// The code generator sees that the two counters do not alias.
APART int nested(int x) {
  if (x >= 0) {
    if (x < 1000)
      return x;
    return 1;
  }
  return 0;
}

// Both arms are lifted, and only the outer branch survives.
APART int lifted(int x, int y) {
  if (x > 0) {
    if (y > 0)
      y += 3;
    sink = y;
  }
  return y;
}

template <class T> T larger(T a, T b) { return a < b ? b : a; }

APART int repeats(int a, int b, int c) { return larger(larger(a, b), larger(b, c)); }

// The count after the loop is `entry + after the switch - body`, so the body's sum comes second.
APART int switches(int length) {
  int total = 0;
  for (int i = 0; i < length; i++)
    switch (bytes[i]) {
    case 1:
      total += 3;
      break;
    case 2:
      total ^= i;
    }
  return total;
}

APART unsigned char strips(int rows, int length) {
  unsigned char found = 0;
  for (int row = 0; row < rows; row++)
    for (int i = 0; i < length; i++)
      found += larger<unsigned char>(bytes[i + row], 1);
  return found;
}

struct Guard {
  ~Guard() {
    if (sink % 2)
      sink = 0;
  }
};

APART void throws(int x) {
  Guard guard;
  if (x > 1)
    throw x;
}

static void work() {
  for (int round = 0; round < 3; round++) {
    sink = nested(one) + lifted(one, round) + repeats(round, one, 2 * one);
    sink = switches(20 * one) + (round == 1 ? strips(2 * one, 200 * one) : 0);
    try {
      throws(round);
    } catch (int) {
      if (one)
        sink = 2;
    }
  }
}

int main() {
  for (int i = 0; i < 420; i++)
    bytes[i] = i % 3;
  step_through(work);
}
