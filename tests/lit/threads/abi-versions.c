// Objects and a runtime of different ABI versions either work, or fail to link by a name that says why.

// DEFINE: %{current} = __instrlower_claim_slab__link_with_libinstrlower_rt_a__of_abi_version_2_or_later
// RUN: env INSTRLOWER_OPTIONS=share %clang_without_threads %frontend -fPIC -ffunction-sections -c %s -o %t.o

// Objects of version 1 call another name. One that starts the runtime by hand has no reference of its
// own to LLVM's.
// RUN: %clang_builtin -DFIRST_VERSION %frontend %s %runtime -o %t
// RUN: rm -f %t.profraw && %t %t.profraw && %counts %t.profraw main=1,10

// A runtime of version 1 has only that name.
// RUN: llvm-objcopy --redefine-sym %{current}=absent %runtime %t.first.a
// RUN: not %clang_builtin %frontend %t.o %t.first.a -fuse-ld=bfd -Wl,--gc-sections -o %t 2>&1 | FileCheck %s
// RUN: not %clang_builtin %frontend %t.o %t.first.a -fuse-ld=lld -shared -o %t 2>&1 | FileCheck %s
// CHECK: undefined {{.*}}link_with_libinstrlower_rt_a__of_abi_version_2_or_later

volatile int sink;

#ifdef FIRST_VERSION
int __llvm_profile_runtime, __instrlower_write_file(void);
const char __instrlower_no_write_at_exit = 1;
void __instrlower_set_filename(const char *);
void __instrlower_claim_slab__link_with_libinstrlower_rt_a(void);
#endif

int main(int argc, char **argv) {
  for (int i = 0; i < 10; i++)
    sink = i;
#ifdef FIRST_VERSION
  __instrlower_claim_slab__link_with_libinstrlower_rt_a();
  __instrlower_set_filename(argv[1]);
  return __instrlower_write_file();
#endif
}
