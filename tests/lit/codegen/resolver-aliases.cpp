// A resolver may call through an alias, as to a constructor.

// RUN: %compare --options=threads --options=share --ours=%runtime --modes=plain \
// RUN:   -fprofile-instr-generate -Werror -static %s

// The alias decides whether the call can be overridden.
// RUN: env INSTRLOWER_OPTIONS=threads %clang -fprofile-instr-generate -DWEAK=weak -c %s -o %t.o 2>&1 \
// RUN:   | FileCheck %s --implicit-check-not=warning:
// CHECK: warning: {{.*}}resolver calls 'second_alias', which can be overridden

#ifndef WEAK
#define WEAK
#endif

extern "C" {
int level() { return 1; }
int first_alias() __attribute__((alias("level")));
int second_alias() __attribute__((alias("first_alias"), WEAK));
}

struct Cpu {
  int features;
  Cpu();
};
Cpu::Cpu() : features(second_alias()) {}

static int zero() { return 0; }
static int one() { return 1; }

extern "C" void *choose() { return (void *)(Cpu().features ? zero : one); }
int chosen() __attribute__((ifunc("choose")));

int main() { return chosen() + !Cpu().features; }
