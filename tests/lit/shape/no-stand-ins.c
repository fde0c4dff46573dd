// No marker, placeholder or decoy reaches any kind of output, in any pipeline.
// DEFINE: %{compile} = %clang -c -w %s -o %t.o
// DEFINE: %{inspect} = llvm-nm %t.o | FileCheck %s --implicit-check-not=instrlower. --implicit-check-not=instrprof
// RUN: %{compile} -fprofile-instr-generate -O0 && %{inspect}
// RUN: %{compile} -fprofile-instr-generate -O1 && %{inspect}
// RUN: %{compile} -fprofile-instr-generate -Oz && %{inspect}
// RUN: %{compile} -fprofile-instr-generate -O3 -fcoverage-mapping -g && %{inspect}
// RUN: %{compile} -fprofile-instr-generate -O2 -emit-llvm && %{inspect}
// RUN: %{compile} -fprofile-instr-generate -O0 -flto && %{inspect}
// RUN: %{compile} -fprofile-instr-generate -O2 -flto && %{inspect}
// RUN: %{compile} -fprofile-instr-generate -O0 -flto=thin && %{inspect}
// RUN: %{compile} -fprofile-instr-generate -O2 -flto=thin && %{inspect}
// RUN: %{compile} -fprofile-generate -O0 && %{inspect}
// RUN: %{compile} -fprofile-generate -O2 -flto=thin && %{inspect}
// RUN: %{compile} -fcs-profile-generate -O2 && %{inspect}

// A fat object has both bitcode and code.
// RUN: %if llvm18-or-later %{ %{compile} -fprofile-instr-generate -O2 -flto=thin -ffat-lto-objects && %{inspect} %}
// RUN: %if llvm18-or-later %{ llvm-objcopy --dump-section=.llvm.lto=%t.bc %t.o && cp %t.bc %t.o && %{inspect} %}

// Loaded twice, the plugin still lowers once.
// RUN: %{compile} -fprofile-instr-generate -O2 -fpass-plugin=%plugin && %{inspect}
// RUN: cp %plugin %t.so
// RUN: %{compile} -fprofile-instr-generate -O2 -fpass-plugin=%t.so && %{inspect}

// CHECK: __llvm_profile_counter_bias

static int is_odd(int value) { return value % 2 ? 1 : 0; }

int count_odd(const int *values, int length) {
  int count = 0;
  for (int i = 0; i < length; i++)
    count += is_odd(values[i]);
  return count;
}
