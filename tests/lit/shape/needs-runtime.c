// An object that counts for each thread names the version of the runtime that it needs, even if
// the linker discards all of its code.
// DEFINE: %{clang} = %clang --target=x86_64-linux-gnu -O2 -fprofile-instr-generate -c %s -o %t.o
// DEFINE: %{link} = ld.lld --gc-sections --entry=0 %t.o -o %t

// RUN: env INSTRLOWER_OPTIONS=threads %{clang}
// RUN: not %{link} 2>&1 | FileCheck %s
// RUN: env INSTRLOWER_OPTIONS=share %{clang}
// RUN: not %{link} 2>&1 | FileCheck %s
// CHECK: undefined hidden symbol: __instrlower_claim_slab__link_with_libinstrlower_rt_a__of_abi_version_2_or_later

// RUN: %{clang}
// RUN: %{link}

int unused(int value) { return 2 * value; }
