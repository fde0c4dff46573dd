// The edges of computed jumps and of `asm goto` cannot be split.
// RUN: %compare -fprofile-instr-generate %s
// RUN: %compare --levels=2 --modes=plain -fprofile-generate %s

int printf(const char *, ...);

__attribute__((noinline)) int interpret(const char *code, int value) {
  static void *const labels[] = {&&stop, &&add, &&spin, &&halve};
  int i = 0;
  goto *labels[*code++];
add:
  value += value & 1 ? 3 : 5;
  goto *labels[*code++];
spin:
  value += i;
  if (++i % 8)
    goto spin;
  goto *labels[*code++];
halve:
  if (value > 10)
    value /= 2;
  goto *labels[*code++];
stop:
  return value;
}

__attribute__((noinline)) int with_asm_goto(int length) {
  int total = 0;
  for (int i = 0; i < length; i++) {
    asm goto("" :::: out);
    if (i % 3)
      total += i;
  }
out:
  return total;
}

int main(void) {
  for (int i = 0; i < 20; i++)
    printf("%d %d\n", interpret("\1\2\3\1\1\3\2\2" + i % 8, i), with_asm_goto(i));
}
