// On AArch64 a thread claims its slab by a real call, which preserves most registers.
// DEFINE: %{clang} = %clang --target=aarch64-linux-gnu -fprofile-instr-generate %s
// DEFINE: %{options} =
// DEFINE: %{flags} =
// DEFINE: %{check} = env INSTRLOWER_OPTIONS=%{options} %{clang} %{flags} -S -emit-llvm -o - \
// DEFINE:     | FileCheck %s --implicit-check-not=' asm ' \
// DEFINE:   && env INSTRLOWER_OPTIONS=%{options} %{clang} %{flags} -c -o %t.o \
// DEFINE:   && llvm-objdump -dr %t.o | FileCheck %s --check-prefix=OBJECT

// REDEFINE: %{options} = threads
// REDEFINE: %{flags} = -O0 -fPIC
// RUN: %{check}
// REDEFINE: %{flags} = -O0 -fno-pic
// RUN: %{check}
// REDEFINE: %{flags} = -O2 -fPIC
// RUN: %{check}
// REDEFINE: %{flags} = -O2 -fno-pic
// RUN: %{check}

// REDEFINE: %{options} = share
// REDEFINE: %{flags} = -O0 -fPIC
// RUN: %{check}
// REDEFINE: %{flags} = -O0 -fno-pic
// RUN: %{check}
// REDEFINE: %{flags} = -O2 -fPIC
// RUN: %{check}
// REDEFINE: %{flags} = -O2 -fno-pic
// RUN: %{check}

// CHECK:       @__instrlower_counter_bias = external hidden thread_local global i64
// CHECK-LABEL: define {{.*}} @twice(
// CHECK:       [[ADDRESS:%.*]] = {{.*}}@llvm.threadlocal.address.p0(ptr {{.*}}@__instrlower_counter_bias)
// CHECK-NEXT:  [[BIAS:%.*]] = load i64, ptr [[ADDRESS]]
// CHECK-NEXT:  icmp eq i64 [[BIAS]], 0
// CHECK:       call preserve_mostcc void @[[CLAIM:__instrlower_claim_slab.*_or_later]]()
// CHECK:       declare hidden preserve_mostcc void @[[CLAIM]]()

// OBJECT: R_AARCH64_TLS{{.*}} __instrlower_counter_bias
// OBJECT: R_AARCH64_CALL26 __instrlower_claim_slab{{.*}}_or_later

int twice(int value) { return 2 * value; }
