// Objects and a runtime of different ABI versions either work, or fail to link by a name that says why.

// DEFINE: %{first} = __instrlower_claim_slab__link_with_libinstrlower_rt_a
// DEFINE: %{current} = %{first}__of_abi_version_2_or_later
// RUN: env INSTRLOWER_OPTIONS=share %clang_without_threads %frontend -fPIC -ffunction-sections -c %s -o %t.o

// Objects of version 1 differ only in the name that they call.
// RUN: llvm-objcopy --redefine-sym %{current}=%{first} %t.o %t.first.o
// RUN: llvm-nm %t.first.o | grep 'U %{first}$'
// RUN: %clang_builtin %frontend %t.first.o %runtime -o %t
// RUN: %check --modes plain main=1,10 -- %t

// A runtime of version 1 has only that name.
// RUN: llvm-objcopy --redefine-sym %{current}=absent %runtime %t.first.a
// RUN: not %clang_builtin %frontend %t.o %t.first.a -fuse-ld=bfd -Wl,--gc-sections -o %t 2>&1 | FileCheck %s
// RUN: not %clang_builtin %frontend %t.o %t.first.a -fuse-ld=lld -shared -o %t 2>&1 | FileCheck %s
// CHECK: undefined {{.*}}link_with_libinstrlower_rt_a__of_abi_version_2_or_later

volatile int sink;

int main(void) {
  for (int i = 0; i < 10; i++)
    sink = i;
}
