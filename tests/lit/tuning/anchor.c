// Position-independent code reaches all of a function's counters from one register.
// REQUIRES: x86-64, llvm22-or-later

// DEFINE: %{disassemble} = llvm-objdump -dr --no-show-raw-insn %t.o
// RUN: %clang -O2 -fPIC -fprofile-instr-generate -c %s -o %t.o
// RUN: %{disassemble} | FileCheck %s
// CHECK-LABEL: <both>:
// CHECK-NOT:   lea{{.*}}(%rip){{.*[[:space:]].*}}__llvm_prf_cnts
// CHECK:       incq
// CHECK-NEXT:  R_X86_64_PC32 __llvm_prf_cnts
// CHECK:       incq
// CHECK-NEXT:  R_X86_64_PC32 __llvm_prf_cnts

// Counters that lie in one array need no relocation each, at -O0 either.
// RUN: %clang -O0 -fPIC -fprofile-instr-generate -c %s -o %t.o
// RUN: %{disassemble} | FileCheck %s --check-prefix=ONE-ARRAY
// ONE-ARRAY-LABEL: <both>:
// ONE-ARRAY:       __llvm_prf_cnts
// ONE-ARRAY-NOT:   __llvm_prf_cnts
// ONE-ARRAY:       movq %{{.*}}, 0x8(%
// ONE-ARRAY-NOT:   __llvm_prf_cnts
// ONE-ARRAY:       retq

// It holds with debug information and identical-code folding, and is left out where an object
// could not express it.
// DEFINE: %{compare} = %compare --levels=2 -fprofile-instr-generate %s
// RUN: %{compare} -fPIC -g -ffunction-sections -fuse-ld=lld -Wl,--icf=all
// RUN: %{compare} -fbasic-block-sections=all -fuse-ld=lld
// RUN: %{compare} -fno-integrated-as
// RUN: %{compare} -mcmodel=large

volatile int sink;
static void note(int x) { sink = x; }

__attribute__((noinline)) void both(int x) {
  if (x % 3)
    note(x);
}

__attribute__((weak)) void replaceable(int x) {
  if (x % 4)
    both(x);
}

int main(void) {
  for (int i = 0; i < 20; i++)
    replaceable(i);
}
