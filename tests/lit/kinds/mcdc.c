// REQUIRES: llvm19-or-later
// DEFINE: %{flags} = -fprofile-instr-generate -fcoverage-mapping -fcoverage-mcdc %s
// RUN: %compare --options= --options=eager --options=atomic %{flags}
// RUN: %compare --levels=2 --modes=merged-continuous -flto=thin -fuse-ld=lld -Wl,--gc-sections %{flags}
// RUN: %if i386 %{ %compare --levels=2 -m32 %{flags} %}

// Under %c, bitmaps survive a kill.
// RUN: %clang -O2 -DKILLED %{flags} -o %t && rm -f %t.profraw
// RUN: env LLVM_PROFILE_FILE=%t%c.profraw not --crash %t
// RUN: llvm-profdata merge %t.profraw -o %t.profdata
// RUN: llvm-cov show %t -instr-profile=%t.profdata --show-mcdc | FileCheck %s

// Only where they cannot is there a warning.
// RUN: %clang --target=x86_64-pc-windows-msvc -c %{flags} -o %t.o 2>&1 \
// RUN:   | %if llvm19 %{ FileCheck %s --check-prefix=LOST %} %else %{ count 0 %}
// LOST: warning: {{.*}} MC/DC results will be lost if the profile's path has %c

int raise(int);

// CHECK: {{^ +\|}} MC/DC Coverage for Decision: 100.00%
static int any_pair(int a, int b, int c, int d) { return (a && b) || (c && d); }

// CHECK: {{^ +\|}} MC/DC Coverage for Decision: 50.00%
static int both(int a, int b) { return a && b; }

int main(int count, char **arguments) {
  int total = 0;
  for (int i = 0; i < 16 * count; i++)
    total += any_pair(i & 1, i & 2, i & 4, i & 8) + both(i & 1, count);
#ifdef KILLED
  raise(9);
#endif
  return total != 15;
}
