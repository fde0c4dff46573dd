// Sums as narrow as the data keep vectors wide, and do not overflow at any length.
// RUN: %compare --levels=2,3 --modes=plain -fprofile-instr-generate %s
// RUN: %compare --levels=2 --modes=plain -fprofile-instr-generate -flto=thin -fuse-ld=lld %s
// RUN: %clang --target=x86_64-linux-gnu -O2 -fprofile-instr-generate -S -emit-llvm %s -o - | FileCheck %s

int printf(const char *, ...);
#define APART __attribute__((noinline))

// CHECK-LABEL: @clamp_bytes(
// CHECK:       store <16 x i8>
APART void clamp_bytes(unsigned char *restrict to, const unsigned char *from, long length) {
  for (long i = 0; i < length; i++)
    to[i] = from[i] > 9 ? 9 : from[i];
}

// CHECK-LABEL: @count_bytes(
// CHECK:       load <{{4|8|16}} x i8>
APART unsigned count_bytes(const unsigned char *next, const unsigned char *end) {
  unsigned found = 0;
  while (next != end)
    if (*next++ > 9)
      found++;
  return found;
}

static short sign(short x) { return x > 0 ? 1 : -1; }

// One counter gains twice in an iteration, within an outer loop.
APART short compare_rows(const short *values, int rows, int length) {
  short total = 0;
  for (int row = 0; row < rows; row++)
    for (int i = 0; i < length; i++)
      total += sign(values[i]) * sign(values[i + row]);
  return total;
}

enum { MOST = 200000 };
unsigned char bytes[MOST], clamped[MOST];
short shorts[MOST + 3];

int main(void) {
  for (int i = 0; i < MOST; i++)
    bytes[i] = shorts[i] = i % 1000 ? 100 : 0;
  int lengths[] = {0, 1, 191, 192, 193, 255, 256, 384, 32704, 32768, 65472, 65536, MOST};
  for (int *length = lengths; length != lengths + 13; length++) {
    clamp_bytes(clamped, bytes, *length);
    printf("%u %d\n", count_bytes(bytes, bytes + *length), compare_rows(shorts, 3, *length));
  }
}
