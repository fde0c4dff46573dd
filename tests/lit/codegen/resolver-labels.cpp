// A copy of a function would jump into the original by a computed goto, or define a label twice.

// RUN: %compare --options=threads --options=share --ours=%runtime --modes=plain \
// RUN:   -fprofile-instr-generate -static %s

// RUN: env INSTRLOWER_OPTIONS=threads %clang -fprofile-instr-generate -c %s -o %t.o 2>&1 \
// RUN:   | FileCheck %s --implicit-check-not=warning:
// CHECK: warning: {{.*}}resolver calls 'jump', which cannot be copied because of its labels
// CHECK: warning: {{.*}}resolver calls 'named_label', which cannot be copied because of its labels

static volatile int first;

extern "C" {
inline int jump(int where) {
  static void *targets[] = {&&five, &&six};
  volatile int value = 5;
  goto *targets[where];
five:
  return value;
six:
  return value + 1;
}

__attribute__((noinline)) void named_label() { asm volatile("nop\n here: nop"); }
void repeatable_labels() { asm volatile("1: nop\n there%=: nop" :); }
__attribute__((noinline, no_profile_instrument_function)) void uncounted() { asm volatile("far: nop"); }

static int zero() { return 0; }
static int one() { return 1; }

void *choose() {
  static void *targets[] = {&&fast, &&slow};
  int value = jump(first);
  named_label();
  repeatable_labels();
  uncounted();
  goto *targets[value - 5];
fast:
  return (void *)zero;
slow:
  return (void *)one;
}
}
int chosen() __attribute__((ifunc("choose")));

int main() { return chosen() + (jump(first + 1) != 6); }
