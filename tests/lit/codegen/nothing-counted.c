// A program that counts nothing accepts %c, although it has no need of our runtime.
// RUN: env INSTRLOWER_OPTIONS=threads %clang -fprofile-instr-generate %s %runtime -o %t
// RUN: rm -rf %t.profiles
// RUN: env LLVM_PROFILE_FILE=%t.profiles/%%m%%c.profraw %t 2>&1 | count 0
// RUN: ls %t.profiles | count 1

// On Fuchsia, a unit that only names an unused function does not ask for LLVM's runtime.
// DEFINE: %{fuchsia} = %clang --target=x86_64-unknown-fuchsia -fprofile-instr-generate -fcoverage-mapping -S -emit-llvm %s -o -
// RUN: %{fuchsia} | FileCheck %s --implicit-check-not=@__llvm_profile_runtime
// CHECK: @__llvm_prf_nm

static inline int unused(void) { return 1; }

__attribute__((no_profile_instrument_function)) int main(void) {}
