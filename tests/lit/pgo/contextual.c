// Contextual profiling has its own lowering, which the plugin leaves alone.
// REQUIRES: llvm19-or-later
// DEFINE: %{flags} = -O2 -flto=thin -mllvm -profile-context-root=root -S -emit-llvm %s
// RUN: clang %{flags} -o %t.ll
// RUN: %clang %{flags} -o - | diff %t.ll -
// RUN: FileCheck %s < %t.ll
// CHECK: call {{.*}} @__llvm_ctx_profile_start_context

__attribute__((noinline)) int leaf(int value) { return value > 3 ? value : 0; }

int root(int length) {
  int total = 0;
  for (int i = 0; i < length; i++)
    total += leaf(i);
  return total;
}
