// Nothing may come between a musttail call and its return, or this overflows the stack.
// RUN: %compare -fprofile-instr-generate %s
// RUN: %compare --levels=2 --modes=plain -fprofile-generate %s

int printf(const char *, ...);
long odd(long left, long total);

__attribute__((noinline)) long even(long left, long total) {
  for (int i = 0; i < left % 4; i++)
    total += i;
  if (left == 0)
    return total;
  __attribute__((musttail)) return odd(left - 1, total);
}

__attribute__((noinline)) long odd(long left, long total) {
  __attribute__((musttail)) return even(left - 1, left % 3 ? total : total + 1);
}

int main(void) { printf("%ld\n", even(2000000, 0)); }
