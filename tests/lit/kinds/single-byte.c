// RUN: %compare -fprofile-generate -mllvm -pgo-function-entry-coverage %s
// RUN: %if llvm17-or-later %{ %compare -fprofile-generate -mllvm -pgo-block-coverage %s %}

// DEFINE: %{frontend} = -fprofile-instr-generate -fcoverage-mapping -mllvm -enable-single-byte-coverage %s
// RUN: %if llvm19-or-later %{ %compare %{frontend} %}
// RUN: %if llvm20-or-later %{ %compare --levels=2 -mllvm -conditional-counter-update %{frontend} %}

// RUN: llvm-profdata show --covered %t.compared/ours/profdata | FileCheck %s --implicit-check-not=never
// CHECK: sometimes

__attribute__((noinline)) int never(void) { return 1; }

__attribute__((noinline)) int sometimes(int value) { return value > 100 ? never() : 0; }

int main(int count, char **arguments) {
  int total = 0;
  for (int i = 0; i < 10 * count; i++)
    if (i % 2)
      total += sometimes(i);
  return total;
}
